import { addToGroup } from "../base/groups.js";
import {
  type Payload,
  type Surface,
  TOKEN_KINDS,
  type TranscriptEvent,
  type Usage,
} from "../events/transcript.js";

type DataOf<Type> = Extract<TranscriptEvent, { type: Type }>["data"];

/** A tool call joined with its result. */
export interface Call {
  /** Numbered from 1, in the order of the requests. */
  step: number;
  tool: string;
  call_id: string;
  args: Payload;
  /** Calls that share a turn were asked for together, so their order means nothing. */
  turn?: number | undefined;
  /** The id of the call that started the sub-agent which made this one. */
  parent_call?: string | undefined;
  surface?: Surface | undefined;
  bracketed?: boolean | undefined;
  /** The paths below the root that the call said it would write. */
  declared?: string[] | undefined;
  /** `unanswered` until a result is recorded. */
  status: DataOf<"tool.returned">["status"] | "unanswered";
  result?: Payload | undefined;
  /** Set when `result` is only an excerpt: the SHA-256 of the whole text. */
  digest?: string | undefined;
}

/** What an agent said it did. */
export interface Transcript {
  calls: Call[];
  /** Model responses, those of sub-agents included. */
  turns: number;
  /** Prompts to the main agent. */
  user_turns: number;
  /** A count that nothing reported is left out. */
  usage: Usage;
  /** The first thing that the user asked. */
  prompt?: Payload | undefined;
  answer?: Payload | undefined;
  /** Results that answer no recorded call. */
  orphan_results: number;
}

const TRANSCRIPT_TYPES: ReadonlySet<string> = new Set<TranscriptEvent["type"]>([
  "message.recorded",
  "usage.reported",
  "tool.requested",
  "tool.returned",
]);

/** Picks the transcript out of a run's events: `foldTranscript(events.filter(isTranscriptEvent))`. */
export function isTranscriptEvent<Event extends { type: string }>(
  event: Event,
): event is Event & TranscriptEvent {
  return TRANSCRIPT_TYPES.has(event.type);
}

export function foldTranscript(events: readonly TranscriptEvent[]): Transcript {
  const messages = events.filter((event) => event.type === "message.recorded").map(({ data }) => data);
  const responses = messages.filter(({ role }) => role === "assistant");
  const prompts = messages.filter(({ role, parent_call }) => role === "user" && parent_call === undefined);
  const pairing = emptyPairing();
  for (const event of events) pairEvent(pairing, event);
  return {
    calls: pairing.calls,
    orphan_results: pairing.orphans,
    turns: responses.length,
    user_turns: prompts.length,
    usage: usageOf(events),
    prompt: prompts[0]?.content,
    answer: (messages.findLast(({ final }) => final) ?? responses.findLast(isAnswer))?.content,
  };
}

/** A payload's text, or undefined when only its address is at hand. */
export function textOf(payload: Payload | undefined): string | undefined {
  return payload && "text" in payload ? payload.text : undefined;
}

/** Calls joined with their results, as far as the events have come. */
export interface Pairing {
  calls: Call[];
  waiting: Map<string, Call[]>;
  orphans: number;
}

export function emptyPairing(): Pairing {
  return { calls: [], waiting: new Map(), orphans: 0 };
}

/** Takes in one event, and returns the call that it began or changed. */
export function pairEvent(pairing: Pairing, { type, data }: TranscriptEvent): Call | undefined {
  const { calls, waiting } = pairing;
  if (type === "tool.returned") {
    const call = takeAnswered(waiting, data);
    if (!call) pairing.orphans++;
    return call && Object.assign(call, { status: data.status, result: data.result, digest: data.digest });
  }
  if (type !== "tool.requested") return undefined;
  // A paused call that is asked for again is being resumed, and stays one step.
  const last = waiting.get(data.call_id)?.at(-1);
  if (last?.status === "paused" && last.tool === data.tool) {
    last.status = "unanswered";
    return last;
  }
  const call: Call = {
    step: calls.length + 1,
    status: "unanswered",
    result: undefined,
    digest: undefined,
    ...data,
  };
  calls.push(call);
  addToGroup(waiting, data.call_id, call);
  return call;
}

/** Agents reuse ids. Of the calls that wait on one id, a result answers the first of the latest turn. */
export function answeredAmong(open: readonly Pick<Call, "turn">[]): number {
  const turn = open.at(-1)?.turn;
  let at = open.length - 1;
  while (turn !== undefined && open[at - 1]?.turn === turn) at--;
  return at;
}

function takeAnswered(
  waiting: Map<string, Call[]>,
  { call_id, status }: DataOf<"tool.returned">,
): Call | undefined {
  const open = waiting.get(call_id) ?? [];
  const at = answeredAmong(open);
  const call = open[at];
  if (status !== "paused") open.splice(at, 1);
  if (open.length === 0) waiting.delete(call_id);
  return call;
}

function isAnswer({ content, parent_call }: DataOf<"message.recorded">): boolean {
  return parent_call === undefined && ("text" in content ? /\S/.test(content.text) : content.size > 0);
}

/** The last report of the run as a whole, or else the sum over its responses. */
export function usageOf(events: readonly TranscriptEvent[]): Usage {
  const reported = events.findLast((event) => event.type === "usage.reported")?.data ?? {};
  const responses = events.flatMap(({ type, data }) =>
    type === "message.recorded" && data.role === "assistant" ? data : [],
  );
  const total: Usage = {};
  for (const side of TOKEN_KINDS) {
    const counts = responses.map(({ usage }) => usage?.[side]).filter((count) => count !== undefined);
    const count =
      reported[side] ?? (counts.length > 0 ? counts.reduce((sum, next) => sum + next) : undefined);
    if (count !== undefined) total[side] = count;
  }
  return total;
}
