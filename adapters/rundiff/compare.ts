import { JournalError } from "../../journal/errors.js";
import type { RunDiff } from "../../projections/rundiff/report.js";
import { diffRuns, type RunSide } from "../../projections/rundiff/rundiff.js";
import type { TranscriptFormat } from "../transcripts/formats.js";
import { readTranscript } from "../transcripts/read.js";

export interface CompareOptions {
  /** The format of the transcript files. By default, each file's own is detected. */
  format?: TranscriptFormat | "auto" | undefined;
  /** Globs for keys to leave out of arguments and JSON results, such as `request_id` or `*_ms`. */
  ignoreKeys?: readonly string[] | undefined;
  /** More runs of an agent that varies. A difference counts only if no baseline shows it. */
  otherBaselines?: readonly string[] | undefined;
}

/** Compares the behaviour of two runs. Each is a transcript file, or "-" for standard input. */
export async function compareRuns(
  baseline: string,
  candidate: string,
  options: CompareOptions = {},
): Promise<RunDiff> {
  const { ignoreKeys, otherBaselines: otherNames = [] } = options;
  if ([baseline, candidate, ...otherNames].filter((name) => name === "-").length > 1) {
    throw new JournalError("usage", "Standard input can be only one of the runs.", {
      hint: "Give the others as files.",
    });
  }
  const before = await resolveSide(baseline, options);
  const after = await resolveSide(candidate, options);
  const otherBaselines: RunSide[] = [];
  for (const name of otherNames) otherBaselines.push(await resolveSide(name, options));
  return diffRuns(before, after, { ignoreKeys, otherBaselines });
}

function resolveSide(name: string, options: CompareOptions): Promise<RunSide> {
  return readTranscript(name, options.format);
}
