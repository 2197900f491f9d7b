// The read-only tools that a model is offered, by `ask` and through LangChain.
import * as z from "zod";
import type { ToolDefinition } from "../provider.js";

const run = z.string().min(1).describe("A run's id, as it stands in a citation");
/** Small models write numbers as strings. */
const count = z.coerce.number<number>().int().min(1).max(1_000_000).optional();

export const MEMORY_TOOLS = {
  search_memory: {
    description:
      "Search the verified history of what agents did in this project. Returns lines of evidence that can be cited.",
    schema: z.object({
      query: z.string().min(1).describe("Words, identifiers, paths, a time or an outcome"),
    }),
  },
  open_prompt: {
    description:
      "Show one prompt of a run: its request, changed files, commands, errors and reported answer.",
    schema: z.object({ run, prompt: count.describe("The prompt's number, in a run that has several") }),
  },
  read_diff: {
    description: "Read the lines that a run added and removed.",
    schema: z.object({
      run,
      path: z.string().optional().describe("Only this file or folder"),
      prompt: count.describe("Only the changes of this prompt"),
      from: count.describe("The changed line to start at, to read on in a long diff"),
    }),
  },
} as const;

export type DiffArgs = z.infer<typeof MEMORY_TOOLS.read_diff.schema>;

export function isToolName(name: string): name is keyof typeof MEMORY_TOOLS {
  return Object.hasOwn(MEMORY_TOOLS, name);
}

export function toolDefinitions(): ToolDefinition[] {
  return Object.entries(MEMORY_TOOLS).map(([name, { description, schema }]) => {
    const { type, properties, required } = z.toJSONSchema(schema);
    return { name, description, parameters: { type, properties, required } };
  });
}

/** A call's arguments, without the nulls and blanks that models write for one that they leave out. Broken ones are none. */
export function argumentsOf(json: string): object {
  try {
    const args = z.looseObject({}).parse(JSON.parse(json));
    return Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null && value !== ""));
  } catch {
    return {};
  }
}
