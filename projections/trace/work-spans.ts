import { groupBy } from "../../journal/base/groups.js";
import type { EventOf, JournalEvent } from "../../journal/events/envelope.js";
import type { Usage } from "../../journal/events/transcript.js";
import type { RecordedMutation, Run } from "../../journal/run/run.js";
import type { Call } from "../../journal/run/transcript.js";
import { type TimelineEvent, timelineOf } from "../runs/timeline.js";
import type { TraceContent } from "./content.js";
import { providerName } from "./provider.js";
import { type Attributes, type Instant, spanId, type TraceSpan } from "./span.js";
import { type PreflightVerdict, spanEvents } from "./span-events.js";

type Message = EventOf<"message.recorded">;

export interface TraceContext {
  run: Run;
  events: readonly JournalEvent[];
  content: TraceContent;
  timeOf: (index: number) => Instant;
}

/** A span for each model response and each tool call. A sub-agent's lie below the call that started it. */
export function workSpans(context: TraceContext, root: string): TraceSpan[] {
  const moments = timelineOf(context.events);
  const [verdicts, mutations] = [verdictsByRequest(context.events), mutationsByStep(context.run)];
  const losses = lossesByStep(context.events);
  const spanOfCall = new Map<string | undefined, string>();
  const prompts = new Map<string | undefined, Message[]>();
  return moments.flatMap((moment, at): TraceSpan | TraceSpan[] => {
    const { parent_call } = moment.event.data;
    const ids = { id: spanId(moment.event), parent: spanOfCall.get(parent_call) ?? root };
    if (moment.kind === "call") {
      spanOfCall.set(moment.call.call_id, ids.id);
      const judged = verdicts.get(moment.event.index) ?? [];
      const events = spanEvents(
        judged,
        mutations.get(moment.call.step) ?? [],
        losses.get(moment.call.step) ?? [],
        context.timeOf,
      );
      return { ...ids, ...toolSpan(moment, context), ...events };
    }
    const waiting = prompts.get(parent_call) ?? [];
    if (moment.event.data.role !== "assistant") {
      prompts.set(parent_call, [...waiting, moment.event]);
      return [];
    }
    prompts.delete(parent_call);
    const chat = chatSpan(moment.event, waiting, callsOfResponse(moments, at), context);
    return { ...ids, ...chat, events: [], droppedEvents: 0 };
  });
}

export function usageAttributes({ input, cached_input, cache_write, output }: Usage = {}): Attributes {
  return {
    "gen_ai.usage.input_tokens": input,
    "gen_ai.usage.cache_read.input_tokens": cached_input,
    "gen_ai.usage.cache_creation.input_tokens": cache_write,
    "gen_ai.usage.output_tokens": output,
  };
}

type SpanBody = Omit<TraceSpan, "id" | "parent" | "events" | "droppedEvents">;

function toolSpan(
  { call, event, returned }: Extract<TimelineEvent, { kind: "call" }>,
  { content, timeOf }: TraceContext,
): SpanBody {
  const { tool, call_id, step, status } = call;
  return {
    name: `execute_tool ${tool}`,
    kind: "internal",
    start: timeOf(event.index),
    end: timeOf((returned ?? event).index),
    error:
      status === "error" ? "tool_error" : status === "denied" || status === "abandoned" ? status : undefined,
    attributes: {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": tool,
      "gen_ai.tool.call.id": call_id,
      "gen_ai.tool.call.arguments": content.text(call.args),
      "gen_ai.tool.call.result": content.text(call.result),
      "agentdiff.step": step,
      "agentdiff.call.status": status,
    },
  };
}

/** The journal knows when a response came, and not when it was asked for, so this span has no length. */
function chatSpan(
  { index, data }: Message,
  prompts: Message[],
  calls: Call[],
  { run, content, timeOf }: TraceContext,
): SpanBody {
  const requests = (): object[] =>
    calls.map(({ call_id, tool, args }) => ({
      type: "tool_call",
      id: call_id,
      name: tool,
      arguments: content.text(args),
    }));
  return {
    name: data.model ? `chat ${data.model}` : "chat",
    kind: "client",
    start: timeOf(index),
    end: timeOf(index),
    error: undefined,
    attributes: {
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": providerName(data.model, run.started.integration),
      "gen_ai.request.model": data.model,
      "gen_ai.response.model": data.model,
      ...usageAttributes(data.usage),
      "gen_ai.input.messages": content.messages(() =>
        prompts.map((prompt) => ({ role: prompt.data.role, parts: content.parts(prompt.data.content) })),
      ),
      "gen_ai.output.messages": content.messages(() => [
        {
          role: "assistant",
          parts: [...content.parts(data.content), ...requests()],
          finish_reason: calls.length > 0 ? "tool_call" : "stop",
        },
      ]),
    },
  };
}

/** The calls that follow a response directly, and share a turn. */
function callsOfResponse(moments: readonly TimelineEvent[], at: number): Call[] {
  const parent = moments[at]?.event.data.parent_call;
  const calls: Call[] = [];
  for (let next = moments[at + 1]; next?.kind === "call"; next = moments[at + 1 + calls.length]) {
    const { turn, parent_call } = next.call;
    if (turn === undefined || parent_call !== parent || turn !== (calls[0]?.turn ?? turn)) break;
    calls.push(next.call);
  }
  return calls;
}

/** Ids are reused, so a verdict belongs to the latest request that has its id. */
function verdictsByRequest(events: readonly JournalEvent[]): Map<number | undefined, PreflightVerdict[]> {
  const latest = new Map<string | undefined, number>();
  const verdicts = events.flatMap((event) => {
    if (event.type === "tool.requested") latest.set(event.data.call_id, event.index);
    return event.type === "verdict.reached"
      ? { ...event.data, index: event.index, request: latest.get(event.data.call_id) }
      : [];
  });
  return groupBy(verdicts, ({ request }) => request);
}

export function lossesByStep(events: readonly JournalEvent[]): Map<number | null, EventOf<"loss.found">[]> {
  return groupBy(
    events.filter((event) => event.type === "loss.found"),
    ({ data }) => data.step,
  );
}

function mutationsByStep({ mutations }: Run): Map<number, RecordedMutation[]> {
  const shares = [...mutations.values()]
    .flat()
    .flatMap((mutation) => (mutation.steps ?? []).map((step) => ({ ...mutation, step })));
  return groupBy(shares, ({ step }) => step);
}
