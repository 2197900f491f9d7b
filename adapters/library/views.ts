import { rollbackView } from "../../journal/rollback/standing.js";
import { promptView } from "../../journal/run/prompt-index.js";
import type { View } from "../../journal/storage/views.js";
import { activityView } from "../../projections/runs/activity.js";
import { blameView } from "../../projections/runs/blame.js";
import { statusView } from "../../projections/runs/status.js";
import { MEMORY_VIEWS } from "./memory/term-view.js";

/** Every stored view. Replay rebuilds these; each also catches up by itself when it is used. */
export const VIEWS: readonly View<unknown>[] = [
  statusView,
  rollbackView,
  blameView,
  promptView,
  activityView,
  ...MEMORY_VIEWS,
];
