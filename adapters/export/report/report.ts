import { fold } from "../../../journal/events/projection.js";
import { faultsOf } from "../../../journal/maintenance/verify.js";
import { resultOf } from "../../../journal/run/result.js";
import { maskedEvents } from "../../../journal/secrets/masked.js";
import { outlineProjection } from "../../../projections/report/outline.js";
import { type ReportInput, runView } from "../../../projections/report/run-view.js";
import { NO_PROGRESS } from "../../../projections/runs/progress.js";
import { openEvidence, type RunEvidence } from "../../library/capsules/evidence.js";
import { compareSideBySide } from "../../library/review/comparison.js";
import { factsReader } from "../../library/review/facts.js";
import type { CompareOptions } from "../../library/rundiff/compare.js";
import { inspectRun } from "../../library/runs/inspect.js";
import type { VerifyOptions } from "../../library/runs/verify.js";
import { openProject } from "../../system/open-project.js";
import { findProject, type ProjectOptions } from "../../system/project.js";
import { comparisonView } from "./comparison-view.js";
import { views } from "./views.js";

/** Options of `renderReport`. */
export interface ReportOptions
  extends ProjectOptions,
    Pick<VerifyOptions, "trust">,
    Pick<CompareOptions, "ignoreKeys"> {
  /** A baseline to show beside the run: another run, a capsule or a transcript file. */
  against?: string | undefined;
}

/** The visual report on one run. */
export interface Report {
  run_id: string;
  /** A whole page, which needs no other file and makes no request. */
  html: string;
  warnings: string[];
}

/** The visual report on a run or a capsule. */
export async function renderReport(reference: string, options: ReportOptions = {}): Promise<Report> {
  const { against } = options;
  const comparison =
    against === undefined ? undefined : comparisonView(await compareSideBySide(against, reference, options));
  using evidence = openEvidence(reference, options);
  const { integrity } = evidence;
  const warnings = faultsOf(integrity);
  const html = views().runPage(runView(reportInputOf(evidence, options)), integrity, warnings, comparison);
  return { run_id: evidence.run.id, html, warnings };
}

function reportInputOf(evidence: RunEvidence, options: ProjectOptions): ReportInput {
  const secrets = evidence.secrets();
  const events = maskedEvents(evidence.events, secrets);
  const state = fold(outlineProjection, events);
  const { run } = state.table;
  const sources = { contents: evidence.contents, secrets };
  if (evidence.origin === "recorded") {
    // Only the store knows what is undone, and what can still be.
    const project = findProject(options);
    const { changes } = inspectRun(project, run.id).result;
    using store = openProject(project);
    const facts = factsReader(store, state)(evidence.live);
    return {
      state,
      events,
      facts: { ...facts, ...sources, result: { ...facts.result, changes } },
    };
  }
  const result = resultOf(run, evidence.live, state.card);
  if ([...evidence.omitted.values()].includes("not-requested"))
    result.notes.push(
      "the capsule was exported without --with-contents, so it holds no files and no tool results",
    );
  const whyNoRollback = "only the store that recorded a run can undo it";
  const facts = {
    run,
    ...sources,
    result,
    progress: NO_PROGRESS,
    undone: null,
    isRedo: false,
    whyNoRollback,
  };
  return { state, events, facts };
}
