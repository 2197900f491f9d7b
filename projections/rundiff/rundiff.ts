import type { TranscriptEvent } from "../../journal/events/transcript.js";
import { PRODUCT_VERSION } from "../../journal/version.js";
import { foldTranscript, type Transcript } from "../transcript.js";
import { compareAnswers } from "./answer.js";
import { compareCalls } from "./calls.js";
import { ignoreKeys } from "./ignore.js";
import { newSurface } from "./new-surface.js";
import type { RunDiff, SideSummary } from "./report.js";
import { Results } from "./results.js";
import { type Step, StepMaker } from "./steps.js";

/** One run, from a transcript file or from the journal. */
export interface RunSide {
  source: string;
  format: string;
  events: readonly TranscriptEvent[];
  warnings: readonly string[];
}

export interface DiffOptions {
  /** Globs for keys to leave out of arguments and JSON results. */
  ignoreKeys?: readonly string[] | undefined;
  /** More runs of an agent that varies. A difference counts only if no baseline shows it. */
  otherBaselines?: readonly RunSide[] | undefined;
}

interface Run extends RunSide {
  transcript: Transcript;
  steps: Step[];
}

/** How the candidate's behaviour differs from the baseline's. */
export function diffRuns(baselineSide: RunSide, candidateSide: RunSide, options: DiffOptions = {}): RunDiff {
  const ignore = ignoreKeys(options.ignoreKeys ?? []);
  const maker = new StepMaker(ignore);
  const prepare = (side: RunSide): Run => {
    const transcript = foldTranscript(side.events);
    return { ...side, transcript, steps: maker.stepsOf(transcript.calls) };
  };
  const [baseline, candidate] = [prepare(baselineSide), prepare(candidateSide)];
  const others = (options.otherBaselines ?? []).map(prepare);
  const baselines = [baseline, ...others];

  const calls = compareCalls(
    baseline.steps,
    candidate.steps,
    others.map(({ steps }) => steps),
    new Results(ignore),
  );
  const answer = compareAnswers(
    baselines.map(({ transcript }) => transcript.answer),
    candidate.transcript.answer,
  );
  const surface = newSurface(
    baselines.map(({ steps }) => steps).reduce((all, next) => all.concat(next)),
    candidate.steps,
  );
  const { matched: _, ...lists } = calls;
  return {
    rundiff_version: PRODUCT_VERSION,
    baseline: summarize(baseline),
    other_baselines: others.map(summarize),
    candidate: summarize(candidate),
    ...calls,
    final_answer: answer,
    new_surface: surface,
    heuristic: true,
    has_differences: !answer.identical || [surface, ...Object.values(lists)].some((list) => list.length > 0),
    warnings: [...new Set([...baselines, candidate].flatMap(warningsOf))],
  };
}

function summarize({ source, format, transcript }: Run): SideSummary {
  const { calls, turns, user_turns, usage } = transcript;
  const { input = null, output = null } = usage;
  const tools = calls.map(({ tool }) => tool);
  const tokens = { input, output, total: input === null || output === null ? null : input + output };
  return {
    source,
    format,
    stats: { calls: calls.length, turns, user_turns, unique_tools: new Set(tools).size, tokens },
    tool_sequence: tools,
  };
}

function warningsOf({ source, warnings, transcript }: Run): string[] {
  const { calls, answer, orphan_results: orphans } = transcript;
  const payloads = [answer, ...calls.map(({ args }) => args), ...calls.map(({ result }) => result)];
  const expired = payloads.filter((payload) => payload && "blob" in payload).length;
  return [
    ...warnings,
    ...(orphans > 0 ? [`results that answer no call are left out: ${orphans}`] : []),
    ...(expired > 0 ? [`texts that have expired are compared by their hash alone: ${expired}`] : []),
  ].map((warning) => `${source}: ${warning}`);
}
