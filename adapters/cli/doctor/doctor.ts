import { accessSync, constants } from "node:fs";
import { nearestExisting, type Project, storeDirectory } from "../../../journal/base/location.js";
import { storeFailure } from "../../../journal/base/store-errors.js";
import { counted } from "../../../journal/base/units.js";
import { PRODUCT_VERSION } from "../../../journal/base/version.js";
import { readScope } from "../../../journal/capture/scope.js";
import { refuseHomeOrFilesystemRoot } from "../../../journal/capture/size-limits.js";
import { isLive, leasedRuns } from "../../../journal/storage/lease.js";
import { daemonStatus } from "../../agents/daemon/control.js";
import { openProject } from "../../system/open-project.js";
import { loadPolicy } from "../../system/policy-file/load.js";
import { describeDaemon } from "../summaries/daemon.js";
import { attempt, type Check } from "./check.js";
import { checkDatabase } from "./database.js";
import { checkHooks } from "./hooks.js";
import { runtimeChecks } from "./runtime.js";

export interface Diagnosis {
  ok: boolean;
  checks: Check[];
}

/** What this machine and project let the product observe and enforce. It changes nothing. */
export async function diagnose(project: Project): Promise<Diagnosis> {
  const checks: Check[] = [
    await attempt("project", "root", () => describeRoot(project)),
    await attempt(
      "project",
      "policy",
      async () => (await loadPolicy(project.root)).path ?? 'the default; "agentdiff policy init" writes one',
    ),
    await attempt("project", "store", () => describeStore(project)),
    await attempt("observed", "files", () => describeScope(project)),
    ...runtimeChecks(project),
    {
      area: "observed",
      name: "elsewhere",
      state: "no",
      detail: "reads, traffic, and the writes outside the root that no tool call names",
    },
    {
      area: "enforced",
      name: "programs",
      state: "partly",
      detail: "the wrapped program and hooked tool calls, not what they start in turn",
    },
    {
      area: "enforced",
      name: "writes",
      state: "partly",
      detail: "hooked tool calls are refused beforehand; all others are judged afterwards",
    },
    {
      area: "installed",
      name: "agentdiff",
      state: "yes",
      detail: `${PRODUCT_VERSION}, on Node ${process.versions.node} (${process.platform})`,
    },
    await checkDatabase(project),
    ...checkHooks(project),
    await checkRecorder(project),
  ];
  return { ok: checks.every(({ state }) => state !== "broken"), checks };
}

async function checkRecorder(project: Project): Promise<Check> {
  const status = await daemonStatus(project);
  return {
    area: "installed",
    name: "recorder",
    state: status.running ? "yes" : "no",
    detail: describeDaemon(status),
  };
}

function describeRoot({ root }: Project): string {
  refuseHomeOrFilesystemRoot(root);
  return root;
}

function describeStore(project: Project): string {
  const directory = storeDirectory(project);
  const nearest = nearestExisting(directory);
  try {
    accessSync(nearest, constants.W_OK);
  } catch (error) {
    throw storeFailure(directory, error);
  }
  if (nearest !== directory) return `${directory} (made by the first run)`;
  using store = openProject(project);
  const interrupted = leasedRuns(store).filter(
    (run) => !isLive(store, run) && store.entry("run.opened", run) && !store.entry("run.sealed", run),
  );
  const advice =
    interrupted.length > 0
      ? `; ${counted(interrupted.length, "run")} interrupted, which "agentdiff recover" closes`
      : "";
  return `${directory} (${counted(store.journal.position(), "event")}${advice})`;
}

function describeScope(project: Project): string {
  const { ignore } = readScope(openProject(project));
  return `all below the root, ignored by git or not, but for dependency and cache folders and ${counted(ignore.length, "pattern")} in .agentdiffignore`;
}
