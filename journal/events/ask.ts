import * as z from "zod";
import { payloadSchema, usageSchema } from "./transcript.js";

const citationSchema = z.object({
  /** A run's id, or `RUN#INDEX` for one of its events. */
  ref: z.string(),
  /** Whether it names evidence that was sent. */
  valid: z.boolean(),
  /** Whether that evidence bears out the claims that cite it. Null if nothing in them could be checked. */
  supported: z.boolean().nullable().optional(),
});
export type Citation = z.infer<typeof citationSchema>;

export const askEvents = {
  /** Durable before the request leaves. */
  "question.asked": z.object({
    provider: z.string(),
    model: z.string().nullable(),
    /** The instructions, the evidence and the question, as they were sent. */
    prompt: payloadSchema,
    /** The references that an answer may cite. */
    evidence: z.array(z.string()),
    previous_response_id: z.string().optional(),
  }),
  /** What a tool that the model called brought. Durable before it is sent. */
  "evidence.fetched": z.object({
    tool: z.string(),
    /** The call's arguments on the first line, and then the result as it was sent. */
    result: payloadSchema,
    /** The further references that an answer may cite. */
    evidence: z.array(z.string()),
  }),
  "answer.settled": z.object({
    model: z.string().nullable(),
    /** After a fault, as much as had arrived. */
    answer: payloadSchema,
    citations: z.array(citationSchema),
    grounded: z.boolean(),
    usage: usageSchema,
    response_id: z.string().optional(),
    /** Why there is no whole answer, such as `cancelled` or `rate-limit`. */
    fault: z.string().optional(),
  }),
};
