import * as z from "zod";

const acceptedSchema = z.object({
  /** Without it, the work of every run. */
  run: z.string().optional(),
  /** Each of these lists narrows it further. */
  paths: z.array(z.string()).optional(),
  prompts: z.array(z.int().positive()).optional(),
  steps: z.array(z.int().positive()).optional(),
  /** The ids of single hunks. `paths` is then empty, so that no reader takes it for a whole file. */
  hunks: z.array(z.string()).optional(),
  /** The rollbacks that undid the hunks which were not kept. It lapses when one of them is redone. */
  until_redo: z.array(z.string()).optional(),
});
export type Accepted = z.infer<typeof acceptedSchema>;

export const acceptEvents = {
  /** In the store stream: the user has looked at what was recorded before this event. It changes no verdict. */
  "work.accepted": acceptedSchema,
};
