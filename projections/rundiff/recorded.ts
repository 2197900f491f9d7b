import { unreadTranscript } from "../../journal/events/notice.js";
import { resultOf } from "../../journal/run/result.js";
import type { Run } from "../../journal/run/run.js";
import type { RunEffects } from "./effects.js";
import { netChanges } from "./effects.js";
import { RECORDED, type RunSide } from "./rundiff.js";

/** A recorded run as one side of a comparison. `live` says whether its recorder is still there. */
export function sideOfRun(run: Run, live: boolean): RunSide {
  const { status, safety_outcome, blast_radius, observation_warnings } = resultOf(run, live);
  const changes = netChanges(run.mutations);
  const effects: RunEffects = {
    outcome: { status, safety_outcome, blast_radius, changes: changes.length },
    changes,
    mutations: run.mutations,
  };
  return {
    source: run.id,
    format: RECORDED,
    events: run.transcript,
    // An imported transcript watched no tree, which is not the same as having changed nothing.
    effects: run.baseline || changes.length > 0 ? effects : undefined,
    unread: unreadTranscript(run.notices),
    warnings: [
      ...(run.transcript.length > 0
        ? []
        : ["no transcript was recorded, so its calls and answer are unknown"]),
      ...(run.finished ? [] : [`the run is ${status}, so its record may be incomplete`]),
      ...observation_warnings.map(({ path, reason }) => (path === null ? reason : `${path}: ${reason}`)),
    ],
  };
}
