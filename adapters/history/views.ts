import type { View } from "../../journal/views.js";
import { blameView } from "../../projections/blame.js";
import { MEMORY_VIEWS } from "../../projections/memory/views.js";
import { summaryView, undoView } from "../../projections/run-views.js";

/** Every stored view. Replay rebuilds these; each also catches up by itself when it is used. */
export const VIEWS: readonly View<unknown>[] = [summaryView, undoView, blameView, ...MEMORY_VIEWS];
