// What the page may ask, and what it may do. The page imports these types, so that both sides agree.
import * as z from "zod";
import { JournalError, messageOf } from "../../journal/base/errors.js";
import { actionSchema } from "../../journal/events/policy.js";
import type { Reply } from "./http.js";
import type { Projects } from "./projects.js";
import { comparisonScreen, homeScreen, searchScreen } from "./screens/across-runs.js";
import { blameScreen, fileScreen } from "./screens/file.js";
import { changesScreen, runScreen } from "./screens/run.js";
import { keep, preview, targetSchema, undoAsPreviewed } from "./undo.js";

interface Route<Input, Output> {
  schema: z.ZodType<Input>;
  answer(projects: Projects, input: Input): Output | Promise<Output>;
}

export type InputOf<Of> = Of extends Route<infer Input, unknown> ? Input : never;
export type OutputOf<Of> = Of extends { answer(...args: never): infer Output } ? Awaited<Output> : never;

function route<Input, Output extends object>(
  schema: z.ZodType<Input>,
  answer: Route<NoInfer<Input>, Output>["answer"],
): Route<Input, Output> {
  return { schema, answer };
}

const count = z.int().min(0);
const project = z.object({ project: z.string() });
const run = project.extend({ run: z.string() });
const part = run.extend({ prompt: count.optional(), step: count.optional() });

export const QUERIES = {
  home: route(z.object({ only: z.string().optional(), limit: count }), homeScreen),
  run: route(part.extend({ prompts: count, steps: count }), (projects, input) =>
    projects.read(input, (reader) => runScreen(reader, input)),
  ),
  changes: route(
    part.extend({
      verdict: actionSchema.optional(),
      text: z.string(),
      limit: count,
      whole: z.array(z.string()),
    }),
    (projects, input) => projects.read(input, (reader) => changesScreen(reader, input)),
  ),
  file: route(run.extend({ step: count.optional(), path: z.string() }), fileScreen),
  blame: route(project.extend({ path: z.string() }), blameScreen),
  compare: route(project.extend({ baseline: z.string(), candidate: z.string() }), comparisonScreen),
  search: route(z.object({ only: z.string().optional(), text: z.string() }), searchScreen),
};

/** A preview is among them, since it first captures what open calls have changed. */
export const ACTIONS = {
  keep: route(run.extend({ target: targetSchema }), keep),
  preview: route(run.extend({ target: targetSchema }), preview),
  undo: route(run.extend({ target: targetSchema, fingerprint: z.string() }), undoAsPreviewed),
};

export type Queries = typeof QUERIES;
export type Actions = typeof ACTIONS;

export async function reply(
  routes: Record<string, Route<unknown, object>>,
  projects: Projects,
  name: string,
  text: string,
): Promise<Reply> {
  const chosen = Object.hasOwn(routes, name) ? routes[name] : undefined;
  if (!chosen)
    return { status: 404, body: { message: "There is no such request.", hint: "Reload the page." } };
  try {
    return { status: 200, body: await chosen.answer(projects, inputOf(chosen.schema, text)) };
  } catch (error) {
    if (error instanceof JournalError) {
      // The library's own hint speaks of flags.
      const hint = error.code === "run-not-found" ? "Choose one from the list of runs." : error.hint;
      return { status: 400, body: { message: error.message, hint } };
    }
    return {
      status: 500,
      body: { message: messageOf(error), hint: 'Try again, or run "agentdiff doctor".' },
    };
  }
}

function inputOf<Input>(schema: z.ZodType<Input>, text: string): Input {
  try {
    return schema.parse(JSON.parse(text));
  } catch (cause) {
    const reason = cause instanceof z.ZodError ? z.prettifyError(cause) : messageOf(cause);
    throw new JournalError("usage", `The request is not valid: ${reason}`, {
      hint: "Check the page's address, or go back to the list of runs.",
      cause,
    });
  }
}
