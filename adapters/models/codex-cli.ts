import * as z from "zod";
import { type ClientCommand, joinedPrompt, outputOf, programOf, runClient } from "./client.js";
import { type AnswerBuilder, eventReader, type PreparedRequest, parseReply, tokenCount } from "./exchange.js";
import { classify, TransportError } from "./faults.js";
import { linesOf, parseLine } from "./json-lines.js";
import type { ProviderCall } from "./settings.js";

const READ_ONLY = [
  "exec",
  "--sandbox",
  "read-only",
  "--ephemeral",
  "--skip-git-repo-check",
  "--ignore-rules",
  "--json",
];

// The read-only sandbox still lets a tool read any file, and hooks and plugins run outside it.
const FEATURES_OFF = [
  "shell_tool",
  "view_image",
  "multi_agent",
  "hooks",
  "plugins",
  "apps",
  "unbounded_connection_retries",
];
const NO_EXTRAS = [
  ...FEATURES_OFF.flatMap((name) => ["--disable", name]),
  "--config",
  'web_search="disabled"',
];

// A user's settings may let a model approve a write beyond the sandbox.
const NO_APPROVALS = ["--config", 'approval_policy="never"'];

const serversSchema = z.array(z.object({ name: z.string() }));

const readEvent = eventReader(
  z.discriminatedUnion("type", [
    z.object({
      type: z.literal("item.completed"),
      item: z.object({ type: z.string(), text: z.string().optional() }),
    }),
    z.object({
      type: z.literal("turn.completed"),
      usage: z.looseObject({ input_tokens: tokenCount, output_tokens: tokenCount }).nullish(),
    }),
    z.object({ type: z.literal("turn.failed"), error: z.object({ message: z.string() }) }),
  ]),
);

export function codexCli(call: ProviderCall): PreparedRequest {
  const program = programOf(call, "codex");
  const model = call.model === undefined ? [] : ["--model", call.model];
  const command = (more: string[]): ClientCommand => ({
    argv: [program, ...READ_ONLY, ...NO_APPROVALS, ...NO_EXTRAS, ...model, ...more, "-"],
    env: {},
    stdin: joinedPrompt(call),
  });
  return {
    preview: { transport: "process", ...command([]) },
    async send(builder, signal) {
      const more = await withoutMcpServers(program, signal);
      const { result: finished } = await runClient(command(more), signal, (stdout) => read(builder, stdout));
      if (!finished) throw new TransportError("broken-stream", "the client ended without a result");
    },
  };
}

/** MCP servers run outside the sandbox, and Codex can switch them off only by name. */
async function withoutMcpServers(program: string, signal: AbortSignal): Promise<string[]> {
  const listing = await outputOf({ argv: [program, "mcp", "list", "--json", ...NO_EXTRAS], env: {} }, signal);
  const entries = parseReply(serversSchema, parseLine(listing)).map(
    ({ name }) => `${JSON.stringify(name)}={enabled=false}`,
  );
  return entries.length === 0 ? [] : ["--config", `mcp_servers={${entries.join(",")}}`];
}

/** Events and items of the type `error` may be mere warnings. Only the end of the turn decides. */
async function read(builder: AnswerBuilder, stdout: AsyncIterable<string>): Promise<boolean> {
  let finished = false;
  for await (const line of linesOf(stdout)) {
    const event = readEvent(parseLine(line));
    if (event?.type === "turn.failed")
      throw new TransportError(classify(event.error.message) ?? "failed", event.error.message);
    if (event?.type === "item.completed" && event.item.type === "agent_message") {
      builder.startParagraph();
      builder.write(event.item.text ?? "");
    }
    if (event?.type === "turn.completed") {
      finished = true;
      builder.count(event.usage?.input_tokens, event.usage?.output_tokens, event.usage);
    }
  }
  return finished;
}
