import type { EventOf, JournalEvent } from "../../journal/events/envelope.js";
import type { Action } from "../../journal/events/policy.js";
import { worstFirst } from "../../journal/policy/judge.js";
import type { Run } from "../../journal/run/run.js";
import { textOf } from "../../journal/run/transcript.js";
import { type Step, stepsOf } from "../runs/steps.js";
import { type TimelineEvent, timelineOf } from "../runs/timeline.js";
import { type Excerpt, type Excerpter, excerpter, formatArgs, gistOf } from "./excerpt.js";

export interface MessageView {
  kind: "message";
  role: "system" | "user" | "assistant";
  /** The prompt that it is, or answers. 0 before the first. */
  prompt: number;
  /** The last step that began before it, or 0. */
  after_step: number;
  /** It belongs to a sub-agent. */
  nested: boolean;
  text: Excerpt | null;
}

export interface StepView extends Omit<Step, "args"> {
  kind: "step";
  nested: boolean;
  /** The verdicts on the call and its changes, each once and the worst first. */
  verdicts: Action[];
  gist: string;
  args: Excerpt | null;
  /** Undefined if none was reported, and null if it is not at hand. */
  result: Excerpt | null | undefined;
  /** Null unless the call was watched from start to end. */
  seconds: number | null;
}

export type TimelineItem = MessageView | StepView;

const MOST_ENTRIES = 3000;
/** For a text that is asked for by itself. */
const LONGEST_ALONE = 200_000;

const timelines = new WeakMap<Run, { length: number; moments: TimelineEvent[] }>();

/** The timeline of a page. Of a very long one, the steps with the worst verdicts and the earliest rest are kept. */
export function entriesOf(
  run: Run,
  events: readonly JournalEvent[],
): { entries: TimelineItem[]; cut: number } {
  const steps = stepsOf(run);
  const stepAt = (moment: TimelineEvent): Step | undefined =>
    moment.kind === "call" ? steps[moment.call.step - 1] : undefined;
  const moments = timelineOf(events).filter((moment) => !isEmptyMessage(moment));
  const ranked = moments.map((moment) => ({ moment, decision: verdictsOn(stepAt(moment))[0] ?? "allow" }));
  const kept = new Set(
    worstFirst(ranked)
      .slice(0, MOST_ENTRIES)
      .map(({ moment }) => moment),
  );
  const excerpt = excerpter(kept.size * 2);
  const messages = new Map(placedMessages(run, moments).map((placed) => [placed.event, placed]));
  const entries = moments
    .filter((moment) => kept.has(moment))
    .flatMap((moment): TimelineItem | TimelineItem[] => {
      const [step, placed] = [stepAt(moment), moment.kind === "message" && messages.get(moment.event)];
      if (placed) return messageView(placed, excerpt);
      return step && moment.kind === "call" ? stepView(step, moment, excerpt) : [];
    });
  return { entries, cut: moments.length - entries.length };
}

/** Fetches an event's text from the content store, masked. */
type WithText = <Event extends JournalEvent>(event: Event) => Event;

/** One step in full. Only its own texts are fetched. */
export function stepViewOf(run: Run, step: Step, withText: WithText): StepView | undefined {
  const moment = momentsOf(run).filter((one) => one.kind === "call")[step.step - 1];
  if (!moment) return undefined;
  const returned = moment.returned && withText(moment.returned);
  const result = returned?.type === "tool.returned" ? returned.data.result : undefined;
  return stepView(step, { ...moment, call: { ...moment.call, result } }, excerpter(1, LONGEST_ALONE));
}

/** What was said in one prompt. The first also has what came before it. */
export function messagesOf(run: Run, prompt: number, withText: WithText): MessageView[] {
  const placed = placedMessages(run, momentsOf(run))
    .filter((message) => Math.max(1, message.prompt) === prompt)
    .map((message) => ({ ...message, event: withText(message.event) }))
    .filter(({ event }) => !isEmptyMessage({ kind: "message", event }));
  const excerpt = excerpter(placed.length, LONGEST_ALONE);
  return placed.map((message) => messageView(message, excerpt));
}

interface PlacedMessage extends Pick<MessageView, "prompt" | "after_step"> {
  event: EventOf<"message.recorded">;
}

/** A live page asks for several prompts and steps after each event, and pairing a long run's calls is costly. */
function momentsOf(run: Run): TimelineEvent[] {
  const { length } = run.transcript;
  const last = timelines.get(run);
  const moments = last?.length === length ? last.moments : timelineOf(run.transcript);
  timelines.set(run, { length, moments });
  return moments;
}

function placedMessages({ prompts: { list } }: Run, moments: readonly TimelineEvent[]): PlacedMessage[] {
  let [prompt, after_step] = [0, 0];
  return moments.flatMap((moment) => {
    while ((list[prompt]?.index ?? Number.POSITIVE_INFINITY) <= moment.event.index) prompt++;
    if (moment.kind === "message") return { event: moment.event, prompt, after_step };
    after_step = moment.call.step;
    return [];
  });
}

function messageView({ event, ...place }: PlacedMessage, excerpt: Excerpter): MessageView {
  const { role, content, parent_call } = event.data;
  return { kind: "message", role, ...place, nested: parent_call !== undefined, text: excerpt(content) };
}

function stepView(
  step: Step,
  { call, event, returned }: Extract<TimelineEvent, { kind: "call" }>,
  excerpt: Excerpter,
): StepView {
  const elapsed = returned && step.captured ? Date.parse(returned.at) - Date.parse(event.at) : Number.NaN;
  return {
    ...step,
    kind: "step",
    nested: event.data.parent_call !== undefined,
    verdicts: verdictsOn(step),
    changes: worstFirst(step.changes),
    gist: gistOf(step.args ?? ""),
    args: step.args === null ? null : excerpt({ text: formatArgs(step.args) }),
    result: call.result && excerpt(call.result),
    seconds: elapsed >= 0 ? elapsed / 1000 : null,
  };
}

export function verdictsOn(step: Step | undefined): Action[] {
  const judged = [
    ...(step?.decisions ?? []).map(({ action }) => ({ decision: action })),
    ...(step?.changes ?? []),
  ];
  return [...new Set(worstFirst(judged).map(({ decision }) => decision))];
}

/** A response that only asks for tools has no text of its own. */
function isEmptyMessage(moment: TimelineEvent): boolean {
  return moment.kind === "message" && textOf(moment.event.data.content)?.trim() === "";
}
