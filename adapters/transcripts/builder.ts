import { addToGroup } from "../../journal/base/groups.js";
import type { TotalUsage, TranscriptEvent } from "../../journal/events/transcript.js";
import { Audit } from "./audit.js";
import { Excerpts } from "./excerpts.js";
import { jsonText } from "./json.js";
import type { Call, Turn } from "./turn.js";
import { Warnings } from "./warnings.js";

export type Status = Extract<TranscriptEvent, { type: "tool.returned" }>["data"]["status"];

type Entry = Turn | TranscriptEvent;
type Id = string | null | undefined;

/** Most formats have no flag for a failure, so a result that starts like this counts as one. */
const FAILURE =
  /^\s*(?:(?:\w*Error|ERROR|error|\w*Exception):|Error (?:executing|calling|running|invoking)\b|Traceback \(most recent|<tool_use_error>|Exit code [1-9]|\{\s*"error"\s*:\s*(?:true|"[^"]|\{\s*"))/;

/** Collects what a reader finds, in any order, and gives it back as events in the journal's order. */
export class TranscriptBuilder {
  readonly warnings = new Warnings();
  readonly audit = new Audit(this.warnings);
  /** The usage of the run as a whole, where the format states it. */
  total: TotalUsage | undefined;
  private entries: Entry[] = [];
  /** What sub-agents did, by the call that started them. */
  private readonly nested = new Map<string, Entry[]>();
  private readonly excerpts = new Excerpts();
  private readonly unanswered = new Map<string, Call[]>();
  private latest: Turn | undefined;
  private ended: Turn | undefined;
  private final: Turn | undefined;
  /** The call whose sub-agent is being read. */
  private caller: string | undefined;
  private calls = 0;

  constructor(readonly source: string) {}

  get callCount(): number {
    return this.calls;
  }

  /** The main agent's latest response. */
  get lastTurn(): Turn | undefined {
    return this.latest;
  }

  get isEmpty(): boolean {
    return this.entries.length === 0;
  }

  prompt(role: "system" | "user", text: string, parent = this.caller): void {
    const content = { text: this.excerpts.keep(text).text };
    this.entries.push({
      type: "message.recorded",
      data: { role, content, ...(parent && { parent_call: parent }) },
    });
  }

  /** Starts a new model response. */
  turn(text = "", details?: Pick<Turn, "usage" | "model" | "parent">): Turn {
    const turn: Turn = {
      texts: text === "" ? [] : [text],
      calls: [],
      ...details,
      parent: details?.parent ?? this.caller,
    };
    this.entries.push(turn);
    if (turn.parent === undefined) this.latest = turn;
    return turn;
  }

  /** For formats that list a response's parts one by one: a prompt or a result ends the response. */
  openTurn(): Turn {
    const last = this.entries.at(-1);
    return last && !("type" in last) && last !== this.ended && last.parent === this.caller
      ? last
      : this.turn();
  }

  endTurn(): void {
    this.ended = this.latest;
  }

  call(turn: Turn, id: Id, tool: string, args: unknown): Call {
    this.calls += 1;
    const given = id || `call-${this.calls}`;
    // Calls of one turn that share an id get a suffix, because events pair a result with its call by id.
    const unique = this.unanswered.get(given)?.at(-1)?.turn === turn ? `${given}#${this.calls}` : given;
    const call: Call = { id: unique, tool, args: jsonText(args), turn, answered: false };
    turn.calls.push(call);
    addToGroup(this.unanswered, given, call);
    this.audit.tookCall(given, call);
    return call;
  }

  /** Whether this very call was made already, and still waits for its result. */
  isWaiting(id: Id, tool: string, args: unknown): boolean {
    const waiting = id ? this.unanswered.get(id) : undefined;
    return (
      waiting?.some((call) => !call.answered && call.tool === tool && call.args === jsonText(args)) ?? false
    );
  }

  /** Answers the call with this id. Without an id, it answers the latest response's first open call. */
  result(id: Id, text: string, status?: Status, tool?: Id): void {
    const call = id ? this.waitingFor(id, tool) : firstOpen(this.latest?.calls ?? [], tool);
    if (call) this.settle(call, text, status);
    else if (!id || !this.audit.isInherited(id))
      this.warnings.addUnread("skipped a result that answers no call");
  }

  settle(call: Call, full: string, status: Status = FAILURE.test(full) ? "error" : "ok"): void {
    call.answered = true;
    this.audit.tookResult(call, full);
    const { text, digest } = this.excerpts.keep(full);
    const data = { call_id: call.id, status, result: { text } };
    this.entries.push({ type: "tool.returned", data: digest ? { ...data, digest } : data });
  }

  /** Sets the final answer: on `target`, on the latest response if that has the same text, or on a new turn. */
  answer(text: string, target?: Turn): void {
    const repeats = this.latest?.texts.join("\n").trim() === text.trim();
    this.final = target ?? (repeats ? this.latest : undefined) ?? this.turn();
    this.final.texts.splice(0, Infinity, text);
  }

  /** Places what `read` adds just before the result of a call, where a sub-agent's work belongs. */
  async within(callId: string, read: () => Promise<void>): Promise<void> {
    const { entries: outer, caller } = this;
    this.caller = callId;
    this.entries = this.nested.get(callId) ?? [];
    this.nested.set(callId, this.entries);
    try {
      await read();
    } finally {
      this.entries = outer;
      this.caller = caller;
    }
  }

  finish(): TranscriptEvent[] {
    const events: TranscriptEvent[] = [];
    let turns = 0;
    const pushNested = (callId: string): void => {
      const entries = this.nested.get(callId);
      if (entries && this.nested.delete(callId)) entries.forEach(push);
    };
    const push = (entry: Entry): void => {
      if (!("type" in entry)) pushTurn(events, entry, turns++, entry === this.final && entry === this.latest);
      else {
        if (entry.type === "tool.returned") pushNested(entry.data.call_id);
        events.push(entry);
      }
    };
    this.entries.forEach(push);
    for (const callId of this.nested.keys()) pushNested(callId);
    if (this.total) events.push({ type: "usage.reported", data: this.total });
    const { count } = this.excerpts;
    if (count > 0) this.warnings.add(`long results or prompts kept as an excerpt and a digest: ${count}`);
    return events;
  }

  /** Agents reuse ids, so a result belongs to the latest turn that still has such a call open. */
  private waitingFor(id: string, tool: Id): Call | undefined {
    const waiting = this.unanswered.get(id) ?? [];
    while (waiting.at(-1)?.answered) waiting.pop();
    if (waiting.length <= 1) {
      this.unanswered.delete(id);
      return waiting[0];
    }
    const turn = waiting.at(-1)?.turn;
    return firstOpen(waiting.slice(waiting.findLastIndex((call) => call.turn !== turn) + 1), tool);
  }
}

function firstOpen(calls: readonly Call[], tool: Id): Call | undefined {
  const named = tool ? calls.find((call) => !call.answered && call.tool === tool) : undefined;
  return named ?? calls.find((call) => !call.answered);
}

function pushTurn(events: TranscriptEvent[], turn: Turn, number: number, isFinal: boolean): void {
  const message: Extract<TranscriptEvent, { type: "message.recorded" }>["data"] = {
    role: "assistant",
    content: { text: turn.texts.join("\n") },
  };
  if (isFinal) message.final = true;
  if (turn.model) message.model = turn.model;
  if (turn.usage) message.usage = turn.usage;
  if (turn.parent) message.parent_call = turn.parent;
  events.push({ type: "message.recorded", data: message });
  for (const { id, tool, args } of turn.calls) {
    const data = { call_id: id, tool, args: { text: args }, turn: number };
    events.push({ type: "tool.requested", data: turn.parent ? { ...data, parent_call: turn.parent } : data });
  }
}
