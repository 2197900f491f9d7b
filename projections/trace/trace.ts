import { baseName } from "../../journal/base/paths.js";
import { shellQuote } from "../../journal/base/shell-quote.js";
import { counted } from "../../journal/base/units.js";
import type { JournalEvent } from "../../journal/events/envelope.js";
import { type RunResult, resultOf } from "../../journal/run/result.js";
import { foldRun } from "../../journal/run/run.js";
import { foldTranscript } from "../../journal/run/transcript.js";
import { countByVerdict } from "../report/headline.js";
import { TraceContent } from "./content.js";
import { providerName } from "./provider.js";
import { type Attributes, clockOf, spanId, type Trace, type TraceSpan, traceId } from "./span.js";
import { spanEvents } from "./span-events.js";
import { lossesByStep, type TraceContext, usageAttributes, workSpans } from "./work-spans.js";

/** A finished run as a trace in the GenAI conventions. Prompts, arguments and results go in only if asked for. */
export function traceOf(events: readonly JournalEvent[], withContents: boolean): Trace {
  const run = foldRun(events);
  const content = new TraceContent(withContents);
  const tracing = { run, events, content, timeOf: clockOf(events) };
  const root = rootSpan(tracing);
  const spans = [...workSpans(tracing, root.id), root];
  const dropped = spans.reduce((sum, { droppedEvents }) => sum + droppedEvents, 0);
  return {
    id: traceId(run.id),
    spans,
    warnings: [
      ...(run.started.kind === "import"
        ? ["the run is an imported transcript, so its times are those of the import"]
        : []),
      ...content.warnings(),
      ...(dropped > 0 ? [`${counted(dropped, "span event")} left out, the mildest verdicts first`] : []),
    ],
  };
}

function rootSpan({ run, events, content, timeOf }: TraceContext): TraceSpan {
  const { kind, integration, command, session, task } = run.started;
  const { usage, prompt, answer } = foldTranscript(run.transcript);
  // An import names a transcript's format, and not an agent.
  const agent = kind === "import" ? undefined : (integration ?? (command?.[0] && baseName(command[0])));
  const model = events.filter((event) => event.type === "message.recorded").find(({ data }) => data.model)
    ?.data.model;
  const isAgent = kind === "command" || kind === "session" || kind === "import";
  const verdicts = events.flatMap((event) =>
    event.type === "verdict.reached" && event.data.decision.phase === "preflight" && !event.data.call_id
      ? { ...event.data, index: event.index }
      : [],
  );
  const stepless = [...run.mutations.values()].flat().filter(({ steps = [] }) => steps.length === 0);
  return {
    id: spanId({ stream: run.id, index: 0 }),
    parent: undefined,
    name: isAgent ? `invoke_agent ${agent ?? ""}`.trim() : `agentdiff ${kind}`,
    kind: "internal",
    start: timeOf(0),
    end: timeOf(events.length - 1),
    error: run.finished?.execution === "ok" ? undefined : run.finished?.execution,
    attributes: {
      ...(isAgent && {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": agent,
        "gen_ai.provider.name": providerName(model, agent),
      }),
      "gen_ai.conversation.id": session,
      ...usageAttributes(usage),
      "gen_ai.input.messages": content.messages(() =>
        prompt ? [{ role: "user", parts: content.parts(prompt) }] : [],
      ),
      "gen_ai.output.messages": content.messages(() =>
        answer ? [{ role: "assistant", parts: content.parts(answer), finish_reason: "stop" }] : [],
      ),
      "agentdiff.run.task": content.text(task === null ? undefined : { text: task }),
      "agentdiff.run.command": content.text(command ? { text: shellQuote(command) } : undefined),
      "agentdiff.run.head": events.at(-1)?.hash,
      ...outcomeAttributes(resultOf(run, false)),
    },
    ...spanEvents(verdicts, stepless, lossesByStep(events).get(null) ?? [], timeOf),
  };
}

function outcomeAttributes(result: RunResult): Attributes {
  const { deny, review, allow } = countByVerdict(result.changes);
  return {
    "agentdiff.run.id": result.run_id,
    "agentdiff.run.kind": result.kind,
    "agentdiff.run.status": result.status,
    "agentdiff.safety_outcome": result.safety_outcome,
    "agentdiff.blast_radius.score": result.blast_radius.score,
    "agentdiff.blast_radius.level": result.blast_radius.level,
    "agentdiff.changes.deny": deny,
    "agentdiff.changes.review": review,
    "agentdiff.changes.allow": allow,
    "agentdiff.losses": result.losses.length,
    "agentdiff.cost_usd": result.usage.cost_usd ?? undefined,
    "agentdiff.limit_violations": result.limit_violations.length,
    "agentdiff.warnings": result.observation_warnings.length,
    "process.exit.code": result.runtime?.returncode ?? undefined,
  };
}
