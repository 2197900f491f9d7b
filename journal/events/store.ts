import * as z from "zod";
import { runKindSchema } from "./run.js";
import { hashSchema } from "./workspace.js";

/** The stream that lists every run, so that a missing or shortened one is noticed. */
export const STORE_STREAM = "store";

export const storeEvents = {
  "run.opened": z.object({ run: z.string(), kind: runKindSchema }),
  /** The run has ended, with this many events and this last hash. */
  "run.sealed": z.object({ run: z.string(), length: z.int().positive(), head: hashSchema }),
  /** The run was recorded in another store, so it says nothing about this tree. */
  "run.imported": z.object({ run: z.string() }),
  /** The run's content has expired. Its events stay. */
  "run.pruned": z.object({ run: z.string() }),
};

export type StoreEventType = keyof typeof storeEvents;
