import * as z from "zod";
import { payloadSchema } from "./transcript.js";

/** A pid alone can be reused. With the platform's start time it names one process for good. */
export const processIdSchema = z.object({ pid: z.int(), start: z.string() });
export type ProcessId = z.infer<typeof processIdSchema>;

const survivorSchema = processIdSchema.extend({ command: z.string() });
export type Survivor = z.infer<typeof survivorSchema>;

const stoppedSchema = survivorSchema.extend({
  /** `terminated` left when asked, `killed` was forced, `gone` had ended already, and `running` is out of reach. */
  outcome: z.enum(["terminated", "killed", "gone", "running"]),
});
export type StoppedProcess = z.infer<typeof stoppedSchema>;

const portSchema = z.object({ protocol: z.string(), address: z.string(), port: z.int(), pid: z.int() });
export type Port = z.infer<typeof portSchema>;

export const processEvents = {
  "process.started": z.object({
    argv: z.array(z.string()),
    runtime: z.enum(["local", "srt"]),
    process: processIdSchema.nullable(),
  }),
  "process.ended": z.object({
    /** The exit code, or 128 plus the signal's number. Null if the program never started. */
    returncode: z.int().nullable(),
    signal: z.string().nullable(),
    timed_out: z.boolean(),
    duration_seconds: z.number(),
    /** Why the program could not start. */
    error: z.string().nullable(),
    /** How many descendants were seen. Sampling can miss short-lived ones. */
    spawned: z.int(),
    survivors: z.array(survivorSchema),
    ports: z.array(portSchema),
    /** The end of what it wrote, if it failed. What went to a terminal is not seen. */
    output: payloadSchema.optional(),
  }),
  /** What a cleanup did to the processes that `run` left behind. Their commands are masked as they are read. */
  "process.stopped": z.object({ run: z.string(), processes: z.array(stoppedSchema) }),
};

export type ProcessEnd = z.infer<(typeof processEvents)["process.ended"]>;
