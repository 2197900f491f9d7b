import { JournalError } from "../../../journal/base/errors.js";
import type { Project } from "../../../journal/base/location.js";
import type { ProcessEnd } from "../../../journal/events/process.js";
import { judgeLaunch } from "../../../journal/recording/launch.js";
import { withOutputTail } from "../../../journal/recording/output-tail.js";
import { backUpOutside } from "../../../journal/recording/outside.js";
import type { Recorder } from "../../../journal/recording/recorder.js";
import { type RunDescription, startRun } from "../../../journal/recording/start.js";
import type { Labels } from "../../../journal/run/labels.js";
import { executionOf, type RunResult } from "../../../journal/run/result.js";
import { openProject } from "../../system/open-project.js";
import { shieldSignals } from "../../system/processes/signals.js";
import { expectTranscript } from "../../transcripts/attach.js";
import { captureByRecorder } from "../daemon/capture.js";
import { chooseLauncher, type Launcher, type RuntimeOptions } from "./runtime.js";

/** How a command is run and judged. */
export interface RunOptions extends RuntimeOptions {
  /** What the agent was asked to do. */
  task?: string | undefined;
  /** Names by which `listRuns` and `compareRuns` can choose the run. */
  labels?: Labels | undefined;
  /** A policy file to use instead of the project's own. */
  policy?: string | undefined;
  /** Ends the command and its descendants after this long. The policy's `duration_seconds` also applies. */
  timeoutSeconds?: number | undefined;
  /** Reads every file again, instead of trusting timestamps. */
  rehash?: boolean | undefined;
  /** A transcript file that the command writes, to attach to the run. */
  transcript?: string | undefined;
  /** Where the command's standard output goes. */
  stdout?: "inherit" | "stderr" | undefined;
}

/**
 * Runs a program in the project, without a shell, and records and judges what it changes.
 * If the baseline cannot be stored, the program is not started.
 */
export async function runCommand(
  project: Project,
  argv: readonly string[],
  options: RunOptions = {},
): Promise<RunResult> {
  const [program] = argv;
  if (!program)
    throw new JournalError("usage", "There is no command to run.", { hint: 'Give one after "--".' });
  const attach =
    options.transcript === undefined ? undefined : expectTranscript(project.root, options.transcript);
  const launcher = chooseLauncher(project, options);
  const opening: RunDescription = {
    kind: "command",
    task: options.task,
    labels: options.labels,
    command: [...argv],
    parent: process.env.AGENTDIFF_RUN,
  };
  const store = openProject(project);
  const walkAhead = options.rehash ? undefined : captureByRecorder;
  using recorder = await startRun(store, opening, {
    policyFile: options.policy,
    rehash: options.rehash,
    beforeBaseline: (rules) => walkAhead?.(store, rules),
  });

  const { decision, targets } = judgeLaunch(recorder, argv);
  if (decision.action === "deny") return recorder.finish({ execution: "blocked" });
  await recorder.step(() => {
    const drafts = backUpOutside(recorder, null, targets);
    return drafts.length > 0 ? { drafts } : undefined;
  });

  // From here on, no signal may keep the run from being closed.
  const unshield = shieldSignals();
  try {
    const ended = await execute(recorder, launcher, argv, options);
    walkAhead?.(store, recorder.rules, recorder.run().lastCapture?.data.tree);
    await recorder.capture("after", [{ type: "process.ended", data: ended }], options.rehash);
    if (ended.error === null) await attach?.(recorder);
    return recorder.finish({ execution: executionOf(ended), error: ended.error });
  } catch (error) {
    throw withRecoveryHint(error, recorder.id);
  } finally {
    unshield();
  }
}

/** Adds the `recover` command to a store error, since the agent has already started and may have changed files. */
function withRecoveryHint(error: unknown, run: string): unknown {
  if (!(error instanceof JournalError) || (error.code !== "store" && error.code !== "damaged")) return error;
  return new JournalError(error.code, error.message, {
    hint: `${error.hint} The command was started, so then record what it changed with "agentdiff recover ${run}".`,
    cause: error,
  });
}

async function execute(
  recorder: Recorder,
  launcher: Launcher,
  argv: readonly string[],
  options: RunOptions,
): Promise<ProcessEnd> {
  const { limits, network } = recorder.rules.policy;
  const { root, home } = recorder.store.project;
  const timeouts = [options.timeoutSeconds, limits.duration_seconds].filter(
    (seconds) => seconds !== undefined,
  );
  const { runtime = "local" } = options;
  const masked = recorder.run().started.command ?? [];
  let tails: string[] = [];
  let isOutputLost = false;
  const ended = await launcher(recorder, {
    argv,
    cwd: root,
    // An integration inside the command finds the run by these, and joins it.
    env: { AGENTDIFF_RUN: recorder.id, AGENTDIFF_RUN_ROOT: root, AGENTDIFF_HOME: home },
    stdout: options.stdout ?? "inherit",
    timeoutSeconds: timeouts.length > 0 ? Math.min(...timeouts) : undefined,
    observePorts: network.mode === "observe",
    onStart: (process) =>
      recorder.record([{ type: "process.started", data: { argv: masked, runtime, process } }]),
    onOutput(found, fault) {
      tails = fault === undefined ? found : [...found, fault];
      isOutputLost = fault !== undefined;
    },
  });
  // Without the pipe in between, the command's own write would have failed.
  const returncode = ended.returncode === 0 && isOutputLost ? 1 : ended.returncode;
  return withOutputTail(recorder, { ...ended, returncode }, tails);
}
