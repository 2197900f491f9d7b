import * as z from "zod";
import type { TranscriptBuilder } from "../builder.js";
import { addUsage, anything, count, id, label, list, resultText, usageIn, usageOf } from "../fields.js";
import { type JsonObject, objectsIn } from "../json.js";
import { LinkedFiles } from "../linked.js";
import { messageText } from "../message.js";
import type { Reader, Reading } from "../reader.js";
import type { Call } from "../turn.js";
import { quoted } from "../warnings.js";

const trajectorySchema = z.object({
  steps: z.array(z.unknown()),
  final_metrics: z
    .object({ total_prompt_tokens: count, total_completion_tokens: count, total_cached_tokens: count })
    .nullish()
    .catch(undefined),
  subagent_trajectories: anything,
  continued_trajectory_ref: label,
});
const stepSchema = z.object({
  source: z.enum(["system", "user", "agent"]),
  message: anything,
  model_name: label,
  metrics: anything,
  tool_calls: list,
  is_copied_context: anything,
  observation: z.object({ results: list }).nullish(),
});
const callSchema = z.object({ tool_call_id: id, function_name: z.string(), arguments: anything });
const resultSchema = z.object({ source_call_id: id, content: anything, subagent_trajectory_ref: anything });
const referenceSchema = z.object({ trajectory_id: label, trajectory_path: label, session_id: label });

/** The Agent Trajectory Interchange Format, with embedded sub-agents and those in files beside it. */
export const atif: Reader = {
  recognises: (record) =>
    typeof record.schema_version === "string" && record.schema_version.startsWith("ATIF-"),
  isAside: (object) => object.is_copied_context === true,
  open: (builder) => new Trajectories(builder),
};

class Trajectories implements Reading {
  private readonly embedded = new Map<unknown, JsonObject>();
  private readonly links: (z.infer<typeof referenceSchema> & { parent: string | undefined })[] = [];

  constructor(private readonly builder: TranscriptBuilder) {}

  read(record: JsonObject, parent?: string): void {
    const { builder } = this;
    const { steps, final_metrics, subagent_trajectories, continued_trajectory_ref } =
      trajectorySchema.parse(record);
    for (const child of objectsIn(subagent_trajectories)) this.embedded.set(child.trajectory_id, child);
    builder.warnings.each("a step", steps, (step) => this.readStep(stepSchema.parse(step), parent));
    if (continued_trajectory_ref)
      this.links.push({ ...referenceSchema.parse({ trajectory_path: continued_trajectory_ref }), parent });
    const total = usageOf(final_metrics?.total_prompt_tokens, final_metrics?.total_completion_tokens, {
      cached_input: final_metrics?.total_cached_tokens,
    });
    if (parent === undefined) builder.total = addUsage(builder.total, total);
  }

  async finish(): Promise<void> {
    const { builder } = this;
    const files = new LinkedFiles(builder);
    for (const { trajectory_id, trajectory_path, session_id, parent } of this.links) {
      const take = (record: JsonObject): void => this.read(record, parent);
      const child = this.embedded.get(trajectory_id);
      this.embedded.delete(trajectory_id);
      const follow = async (): Promise<void> => {
        if (child) builder.warnings.each("a sub-agent", [child], take);
        else if (trajectory_path) await files.read([trajectory_path], take);
        else
          builder.warnings.add(
            `the sub-agent ${quoted(trajectory_id ?? session_id)} is absent, so its calls are not counted`,
          );
      };
      await (parent === undefined ? follow() : builder.within(parent, follow));
    }
    if (this.embedded.size > 0)
      builder.warnings.addUnread("skipped an embedded sub-agent that no step refers to");
  }

  private readStep(step: z.infer<typeof stepSchema>, parent: string | undefined): void {
    if (step.is_copied_context === true) return;
    const { builder } = this;
    const text = messageText(builder, step.message);
    const calls: Call[] = [];
    if (step.source !== "agent" && !step.tool_calls?.length) builder.prompt(step.source, text, parent);
    else {
      const turn = builder.turn(text, { usage: usageIn(step.metrics), model: step.model_name, parent });
      builder.warnings.each("a tool call", step.tool_calls, (item) => {
        const call = callSchema.parse(item);
        calls.push(builder.call(turn, call.tool_call_id, call.function_name, call.arguments));
      });
    }
    builder.warnings.each("a result", step.observation?.results, (item) => {
      const result = resultSchema.parse(item);
      const content = resultText(result.content ?? undefined);
      const call = result.source_call_id ? undefined : calls.find((open) => !open.answered);
      if (result.source_call_id) builder.result(result.source_call_id, content);
      else if (call) builder.settle(call, content);
      else if (content !== "") builder.prompt("system", content, parent);
      for (const reference of objectsIn(result.subagent_trajectory_ref)) {
        this.links.push({
          ...referenceSchema.parse(reference),
          parent: result.source_call_id ?? call?.id ?? "sub-agent",
        });
      }
    });
  }
}
