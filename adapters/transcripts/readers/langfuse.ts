import * as z from "zod";
import type { Usage } from "../../../journal/events/transcript.js";
import type { TranscriptBuilder } from "../builder.js";
import { anything, count, id, label, object, plus, resultText, usageOf } from "../fields.js";
import { isObject, type JsonObject, jsonText, objectsIn } from "../json.js";
import type { Reader } from "../reader.js";
import { mentionsCall, type Shape, shapesIn } from "../shapes.js";
import type { Call } from "../turn.js";
import { NotUnderstood } from "../warnings.js";
import { answerIn, decoded, promptIn } from "./langfuse-values.js";

const observationSchema = z.object({
  id,
  type: z.string(),
  name: label,
  startTime: z.string(),
  parentObservationId: id,
  input: anything,
  output: anything,
  metadata: anything,
  model: label,
  level: label,
  statusMessage: label,
  usageDetails: object.nullish(),
  usage: object.nullish(),
});
type Observation = z.infer<typeof observationSchema>;

/** The call by which Pydantic AI has a model give structured output. It runs nothing. */
const STRUCTURED_OUTPUT = /^final_result/;

/** A trace that Langfuse exports or serves, or a list of its observations. */
export const langfuse: Reader = {
  recognises: (record) => isObservation(record) || objectsIn(record.observations).some(isObservation),
  // What an observation holds is checked below, since it may be JSON in a string.
  isAside: (record) => isObservation(record) && "type" in record,
  open(builder) {
    const observations = new Map<unknown, Observation>();
    let trace: JsonObject = {};
    return {
      read(record) {
        const isTrace = "observations" in record || "trace" in record;
        if (!isTrace && !isObservation(record)) throw new NotUnderstood("it holds no observations");
        if (isTrace) trace = isObject(record.trace) ? record.trace : record;
        const listed = isTrace
          ? [...objectsIn(record.observations), ...objectsIn(trace.observations)]
          : [record];
        if (listed.length === 0 && mentionsCall(jsonText(record)))
          throw new NotUnderstood("it holds no observations");
        builder.warnings.each("a step", listed, (item) => {
          const observation = observationSchema.parse(item);
          const key = observation.id ?? observations.size;
          if (!observations.has(key)) observations.set(key, observation);
        });
      },
      finish: () => replay(builder, trace, [...observations.values()]),
    };
  },
};

function isObservation(record: JsonObject): boolean {
  return "traceId" in record && "startTime" in record && !("spanId" in record);
}

function replay(builder: TranscriptBuilder, trace: JsonObject, observations: Observation[]): void {
  const ordered = observations.toSorted((a, b) => Date.parse(a.startTime) - Date.parse(b.startTime));
  const generations = ordered.filter(({ type }) => type === "GENERATION");
  // An instrumented SDK reports a request again around its provider's report.
  const wrappers = new Set(generations.map(({ parentObservationId }) => parentObservationId));
  const prompt = promptIn(generations[0]?.input) ?? promptIn(trace.input);
  if (prompt) builder.prompt("user", prompt);
  const calls: Call[] = [];
  for (const observation of ordered) {
    if (observation.type === "TOOL") calls.push(readTool(builder, observation));
    else if (observation.type === "GENERATION" && !(observation.id && wrappers.has(observation.id)))
      builder.turn(answerIn(observation.output), { usage: usageIn(observation), model: observation.model });
  }
  const answer = answerIn(trace.output);
  if (answer && !builder.isEmpty) builder.answer(answer);
  const asked = ordered.filter(({ type }) => type !== "TOOL").flatMap(({ output }) => requestsIn(output));
  const unrun = asked.filter(
    ({ name = "" }) => !STRUCTURED_OUTPUT.test(name) && !calls.some(({ tool }) => tool.endsWith(name)),
  );
  if (unrun.length > 0)
    builder.warnings.addUnread(
      "skipped a tool call that a model asked for, since the trace has no TOOL observation of it",
    );
}

function requestsIn(output: unknown): Shape[] {
  return shapesIn(decoded(output), () => false).filter(({ kind }) => kind === "call");
}

function readTool(
  builder: TranscriptBuilder,
  { id: own, name, input, output, metadata, level, statusMessage }: Observation,
): Call {
  const details = decoded(metadata);
  const found = decoded(isObject(details) ? details.attributes : undefined);
  const attributes = isObject(found) ? found : {};
  const tool =
    label.parse(
      attributes["gen_ai.tool.name"] ?? attributes["tool.name"] ?? attributes["ai.toolCall.name"],
    ) ?? name;
  if (tool === undefined || input === undefined || output === undefined)
    builder.warnings.addUnread("a TOOL observation lacks its name, input or output");
  const args = decoded(input ?? undefined);
  // The Claude Agent SDK's integration wraps the arguments.
  const isWrapped = isObject(args) && Object.keys(args).length === 1 && isObject(args.input);
  const call = builder.call(
    builder.lastTurn ?? builder.turn(),
    own,
    tool ?? "tool",
    isWrapped ? args.input : args,
  );
  const result = decoded(output ?? statusMessage);
  const {
    content = result,
    isError,
    is_error,
  } = isObject(result) && Array.isArray(result.content) ? result : {};
  builder.settle(
    call,
    resultText(content),
    level === "ERROR" || isError === true || is_error === true ? "error" : undefined,
  );
  return call;
}

/** Langfuse keeps cached and reasoning tokens out of `input` and `output`, under names that begin alike. */
function usageIn({ usageDetails, usage }: Observation): Usage | undefined {
  const counts = Object.entries(usageDetails ?? { input: usage?.input, output: usage?.output });
  const sum = (names: RegExp): number | undefined =>
    counts
      .filter(([name]) => names.test(name))
      .reduce<number | undefined>((total, [, value]) => plus(total, count.parse(value)), undefined);
  return usageOf(sum(/^input|^cache_.*input|^prompt_tokens$/), sum(/^output|^completion_tokens$/), {
    cached_input: sum(/cache_read|^input_cached/),
    cache_write: sum(/^(?:input_)?cache_creation/),
  });
}
