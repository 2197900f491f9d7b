import * as z from "zod";
import type { Call, Draft, Status } from "../draft.js";
import { addUsage, anything, commandResult, id, label, resultText, usageIn } from "../fields.js";
import { isObject, jsonText } from "../json.js";
import type { Reader } from "../reader.js";
import { quoted, unknownType } from "../warnings.js";

const itemSchema = z.object({
  id,
  type: z.string(),
  status: label,
  text: label,
  message: label,
  tool: label,
  command: anything,
  changes: anything,
  arguments: anything,
  query: anything,
  prompt: anything,
  aggregated_output: label,
  exit_code: anything,
  result: anything,
  error: anything,
});
type Item = z.infer<typeof itemSchema>;

const EVENT = /^(thread\.started|turn\.(started|completed|failed)|item\.(started|updated|completed))$/;

const ARGUMENTS = new Map<string, (item: Item) => unknown>([
  ["command_execution", ({ command }) => ({ command })],
  ["file_change", ({ changes }) => ({ changes })],
  ["web_search", ({ query }) => ({ query })],
  ["collab_tool_call", ({ prompt }) => ({ prompt })],
  ["mcp_tool_call", (item) => item.arguments],
]);

/** The output of `codex exec --json`. */
export const codexExec: Reader = {
  recognises: (record) => typeof record.type === "string" && EVENT.test(record.type),
  isLog: true,
  open(draft) {
    const running = new Map<string | undefined, Call>();
    return {
      read(record) {
        const type = jsonText(record.type);
        if (type === "error" || type === "turn.failed") {
          reportError(draft, isObject(record.error) ? record.error.message : record.message);
        } else if (!EVENT.test(type)) throw unknownType(record.type);
        else if (type.startsWith("item."))
          readItem(draft, itemSchema.parse(record.item), type === "item.completed", running);
        else {
          draft.total = addUsage(draft.total, usageIn(record.usage));
          draft.endTurn();
          // A resumed thread numbers its items from zero again.
          if (type === "thread.started") running.clear();
        }
      },
    };
  },
};

function readItem(
  draft: Draft,
  item: Item,
  isCompleted: boolean,
  running: Map<string | undefined, Call>,
): void {
  const argumentsOf = ARGUMENTS.get(item.type);
  if (argumentsOf) {
    const call =
      running.get(item.id) ??
      draft.call(draft.openTurn(), item.id, item.tool ?? item.type, argumentsOf(item));
    running.set(item.id, call);
    if (!isCompleted) return;
    running.delete(item.id);
    // A search starts with an empty query.
    call.args = jsonText(argumentsOf(item));
    draft.settle(call, ...outcomeOf(item));
    if (item.tool === "spawn_agent")
      draft.warnings.add("a sub-agent's calls are not in this stream, and are not counted");
  } else if (item.type === "agent_message") {
    if (isCompleted) draft.turn(item.text);
  } else if (item.type === "error") reportError(draft, item.message);
  else if (item.type !== "reasoning" && item.type !== "todo_list") throw unknownType(item.type);
}

function outcomeOf({
  status,
  aggregated_output,
  exit_code,
  result,
  error,
}: Item): [text: string, status: Status] {
  const reply = isObject(result) ? (result.content ?? result.structured_content) : result;
  const text =
    aggregated_output ?? resultText((isObject(error) ? error.message : error) ?? reply ?? undefined);
  if (status === "declined") return [text, "denied"];
  if (typeof exit_code === "number" && exit_code !== 0) return commandResult(text, exit_code);
  return [text, status === "failed" || error ? "error" : "ok"];
}

function reportError(draft: Draft, message: unknown): void {
  draft.warnings.add(`Codex reported an error: ${quoted(message)}`);
}
