// One model reply in each provider's streaming format: the frames with its content, and those that close it.
// `whole` is the same reply to a request that does not stream.

export type Reply = {
  text?: string;
  /** A string as `input` makes an OpenAI custom tool call, which takes free text. */
  calls?: { name: string; input: unknown; id?: string; namespace?: string }[];
  stop?: "length" | "refusal" | "context";
  /** `null` leaves the counts out. */
  usage?: { input: number; output: number; cached?: number } | null;
};

const USAGE = { input: 12, output: 5, cached: 0 };
const sse = (type, fields = {}) => `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
const words = (text) => text.match(/\S+\s*|\s+/g) ?? [];

export function anthropicFrames({ text, calls = [], stop, usage = USAGE }: Reply, model, serial) {
  const blocks = calls.map(({ name, input, id }, index) => ({
    start: { type: "tool_use", id: id ?? `toolu_${serial}_${index}`, name, input: {} },
    deltas: [{ type: "input_json_delta", partial_json: JSON.stringify(input) }],
  }));
  if (text !== undefined) {
    const deltas = words(text).map((word) => ({ type: "text_delta", text: word }));
    blocks.unshift({ start: { type: "text", text: "" }, deltas });
  }
  const cached = usage?.cached ?? 0;
  const counts = usage && {
    input_tokens: usage.input - cached,
    cache_read_input_tokens: cached,
    output_tokens: 1,
  };
  const message = {
    id: `msg_${serial}`,
    type: "message",
    role: "assistant",
    model,
    content: [],
    usage: counts,
  };
  const reasons = { length: "max_tokens", refusal: "refusal", context: "model_context_window_exceeded" };
  const stop_reason = stop ? reasons[stop] : calls.length > 0 ? "tool_use" : "end_turn";
  const content = blocks.map(({ start, deltas: [first] }) =>
    start.type === "text" ? { ...start, text } : { ...start, input: JSON.parse(first.partial_json) },
  );
  return {
    whole: { ...message, content, stop_reason, usage: usage && { ...counts, output_tokens: usage.output } },
    content: [
      sse("message_start", { message }),
      ...blocks.flatMap(({ start, deltas }, index) => [
        sse("content_block_start", { index, content_block: start }),
        ...deltas.map((delta) => sse("content_block_delta", { index, delta })),
        sse("content_block_stop", { index }),
      ]),
    ],
    closing: [
      sse("message_delta", { delta: { stop_reason }, usage: usage && { output_tokens: usage.output } }),
      sse("message_stop"),
    ],
  };
}

export function openaiFrames({ text, calls = [], stop, usage = USAGE }: Reply, model, serial) {
  const output = calls.map(({ name, input, id, namespace }, index) => ({
    namespace,
    id: `fc_${serial}_${index}`,
    call_id: id ?? `call_${serial}_${index}`,
    name,
    ...(typeof input === "string"
      ? { type: "custom_tool_call", input }
      : { type: "function_call", arguments: JSON.stringify(input) }),
  }));
  const response = { id: `resp_${serial}`, object: "response", model };
  const content = [sse("response.created", { response: { ...response, status: "in_progress", output: [] } })];
  if (text !== undefined) {
    const part = stop === "refusal" ? { type: "refusal", refusal: text } : { type: "output_text", text };
    const item = { type: "message", id: `msg_${serial}`, role: "assistant" };
    const place = { item_id: item.id, output_index: 0, content_index: 0 };
    content.push(
      sse("response.output_item.added", { output_index: 0, item: { ...item, content: [] } }),
      sse("response.content_part.added", { ...place, part: { type: part.type, text: "", annotations: [] } }),
      ...words(text).map((delta) => sse(`response.${part.type}.delta`, { ...place, delta })),
    );
    output.unshift({ ...item, content: [part] });
  }
  content.push(
    ...output.flatMap((item, output_index) => [
      ...(item.call_id ? [sse("response.output_item.added", { output_index, item })] : []),
      sse("response.output_item.done", { output_index, item }),
    ]),
  );
  const cut = stop === "length" || stop === "context";
  const status = cut ? "incomplete" : "completed";
  const counts = usage && {
    input_tokens: usage.input,
    input_tokens_details: { cached_tokens: usage.cached ?? 0 },
    output_tokens: usage.output,
    total_tokens: usage.input + usage.output,
  };
  const incomplete_details = cut ? { reason: "max_output_tokens" } : null;
  const final = { ...response, status, output, usage: counts, incomplete_details };
  return { whole: final, content, closing: [sse(`response.${status}`, { response: final })] };
}

export function chatFrames({ text, calls = [], stop, usage = USAGE }: Reply, model, serial) {
  const head = { id: `chatcmpl_${serial}`, model };
  const data = (fields) =>
    `data: ${JSON.stringify({ ...head, object: "chat.completion.chunk", ...fields })}\n\n`;
  const chunk = (delta, finish_reason = null) => data({ choices: [{ index: 0, delta, finish_reason }] });
  const tool_calls = calls.map(({ name, input, id }, index) => ({
    id: id ?? `call_${serial}_${index}`,
    type: "function",
    function: { name, arguments: JSON.stringify(input) },
  }));
  const finish_reason = stop === "length" ? stop : calls.length > 0 ? "tool_calls" : "stop";
  const counts = usage && {
    prompt_tokens: usage.input,
    prompt_tokens_details: { cached_tokens: usage.cached ?? 0 },
    completion_tokens: usage.output,
  };
  const message = {
    role: "assistant",
    content: text ?? null,
    tool_calls: calls.length > 0 ? tool_calls : undefined,
  };
  return {
    whole: {
      ...head,
      object: "chat.completion",
      choices: [{ index: 0, message, finish_reason }],
      usage: counts,
    },
    content: [
      chunk({ role: "assistant" }),
      ...words(text ?? "").map((content) => chunk({ content })),
      ...tool_calls.flatMap(({ function: { name, arguments: args }, ...call }, index) => [
        chunk({ tool_calls: [{ ...call, index, function: { name, arguments: args.slice(0, 3) } }] }),
        chunk({ tool_calls: [{ index, function: { arguments: args.slice(3) } }] }),
      ]),
    ],
    closing: [chunk({}, finish_reason), data({ choices: [], usage: counts }), "data: [DONE]\n\n"],
  };
}

export function ollamaFrames({ text = "", calls = [], stop, usage = USAGE }: Reply, model) {
  const line = (content, fields) =>
    `${JSON.stringify({ model, message: { role: "assistant", content }, ...fields })}\n`;
  const counts = { prompt_eval_count: usage?.input, eval_count: usage?.output };
  const tool_calls = calls.map(({ name, input }) => ({ function: { name, arguments: input } }));
  const message = { role: "assistant", content: "", tool_calls: calls.length > 0 ? tool_calls : undefined };
  return {
    whole: {
      model,
      message: { ...message, content: text },
      done: true,
      done_reason: stop ?? "stop",
      ...counts,
    },
    content: [
      ...words(text).map((word) => line(word, { done: false })),
      ...(calls.length > 0 ? [line("", { message, done: false })] : []),
    ],
    closing: [line("", { done: true, done_reason: stop ?? "stop", ...counts })],
  };
}

export function geminiFrames({ text, calls = [], usage = USAGE }: Reply, modelVersion, serial) {
  const parts = [
    ...(text === undefined ? [] : [{ text }]),
    ...calls.map(({ name, input }) => ({ functionCall: { name, args: input } })),
  ];
  const whole = {
    candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }],
    usageMetadata: usage && {
      promptTokenCount: usage.input,
      cachedContentTokenCount: usage.cached,
      candidatesTokenCount: usage.output,
    },
    modelVersion,
    responseId: `resp_${serial}`,
  };
  return { whole, content: [], closing: [`data: ${JSON.stringify(whole)}\n\n`] };
}
