// Writes tiny llama models in the GGUF format, so that a real Ollama has something to serve without a download.

const WIDTH = 64;
const FEED_FORWARD = 128;
const HEADS = 2;
const ALIGNMENT = 32;
export const MODEL_CONTEXT = 16_384;

const TOKEN = { normal: 1, unknown: 2, control: 3, byte: 6 };
const END_OF_TEXT = 2;
const BASE_VOCABULARY = [
  { text: "<unk>", kind: TOKEN.unknown },
  { text: "<s>", kind: TOKEN.control },
  { text: "</s>", kind: TOKEN.control },
  ...Array.from({ length: 256 }, (_, byte) => ({
    text: `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`,
    kind: TOKEN.byte,
  })),
  { text: "▁", kind: TOKEN.normal },
];

/**
 * A model that answers every prompt with `reply`, once or without end. The reply is a single token, and
 * the block's weights are zero, so the next token depends on the last one alone: after the reply comes
 * the end, and after anything else the reply. Every byte of a prompt is one token. With `sees`,
 * Ollama takes it for a model that reads images.
 */
export function replyingModel(reply: string, { endless = false, sees = false } = {}) {
  const vocabulary = [...BASE_VOCABULARY, { text: reply.replaceAll(" ", "▁"), kind: TOKEN.normal }];
  const replyToken = vocabulary.length - 1;
  const successors = [replyToken, endless ? replyToken : END_OF_TEXT];
  return llama(
    vocabulary,
    {
      embedding: (column, token) => Number(column === Number(token === replyToken)),
      block: () => 0,
      output: (column, token) => 10 * Number(successors[column] === token),
    },
    sees ? { "llama.vision.block_count": tagged("u32", 1) } : {},
  );
}

/** An embedding model with arbitrary weights. Its vectors are repeatable, and carry no meaning. */
export function embeddingModel() {
  const noise = (column, token) => Math.sin((token * WIDTH + column) ** 2);
  const meanPooling = { "llama.pooling_type": tagged("u32", 1) };
  return llama(BASE_VOCABULARY, { embedding: noise, block: () => 0, output: () => 0 }, meanPooling);
}

function llama(vocabulary, { embedding, block, output }, more = {}) {
  const metadata = {
    "general.architecture": tagged("string", "llama"),
    "general.file_type": tagged("u32", 0),
    "llama.context_length": tagged("u32", MODEL_CONTEXT),
    "llama.embedding_length": tagged("u32", WIDTH),
    "llama.feed_forward_length": tagged("u32", FEED_FORWARD),
    "llama.block_count": tagged("u32", 1),
    "llama.attention.head_count": tagged("u32", HEADS),
    "llama.attention.head_count_kv": tagged("u32", HEADS),
    "llama.attention.layer_norm_rms_epsilon": tagged("f32", 1e-5),
    "llama.rope.dimension_count": tagged("u32", WIDTH / HEADS),
    "llama.vocab_size": tagged("u32", vocabulary.length),
    "tokenizer.ggml.model": tagged("string", "llama"),
    "tokenizer.ggml.tokens": list(
      "string",
      vocabulary.map((token) => token.text),
    ),
    "tokenizer.ggml.token_type": list(
      "i32",
      vocabulary.map((token) => token.kind),
    ),
    "tokenizer.ggml.scores": list(
      "f32",
      vocabulary.map(() => 0),
    ),
    "tokenizer.ggml.unknown_token_id": tagged("u32", 0),
    "tokenizer.ggml.bos_token_id": tagged("u32", 1),
    "tokenizer.ggml.eos_token_id": tagged("u32", END_OF_TEXT),
    ...more,
  };
  const norm = (name) => tensor(name, [WIDTH], () => 1);
  return gguf(metadata, [
    tensor("token_embd", [WIDTH, vocabulary.length], embedding),
    norm("blk.0.attn_norm"),
    ...["q", "k", "v", "output"].map((part) => tensor(`blk.0.attn_${part}`, [WIDTH, WIDTH], block)),
    norm("blk.0.ffn_norm"),
    tensor("blk.0.ffn_gate", [WIDTH, FEED_FORWARD], block),
    tensor("blk.0.ffn_up", [WIDTH, FEED_FORWARD], block),
    tensor("blk.0.ffn_down", [FEED_FORWARD, WIDTH], block),
    norm("output_norm"),
    tensor("output", [WIDTH, vocabulary.length], output),
  ]);
}

function tensor(name, shape, weightAt) {
  const [columns, rows = 1] = shape;
  const weights = Float32Array.from({ length: columns * rows }, (_, at) =>
    weightAt(at % columns, Math.floor(at / columns)),
  );
  return { name: `${name}.weight`, shape, data: aligned([Buffer.from(weights.buffer)]) };
}

/** Version 3: counts, metadata, a table of the tensors, then their data. All numbers are little-endian. */
function gguf(metadata: Record<string, Buffer>, tensors) {
  const entries = Object.entries(metadata);
  const header = [Buffer.from("GGUF"), u32(3), u64(tensors.length), u64(entries.length)];
  for (const [key, value] of entries) header.push(string(key), value);
  const float32 = u32(0);
  let offset = 0;
  for (const { name, shape, data } of tensors) {
    header.push(string(name), u32(shape.length), ...shape.map(u64), float32, u64(offset));
    offset += data.length;
  }
  return Buffer.concat([aligned(header), ...tensors.map(({ data }) => data)]);
}

function aligned(parts) {
  const bytes = Buffer.concat(parts);
  return Buffer.concat([bytes], Math.ceil(bytes.length / ALIGNMENT) * ALIGNMENT);
}

const u32 = (value) => Buffer.from(Uint32Array.of(value).buffer);
const u64 = (value) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const string = (text) => Buffer.concat([u64(Buffer.byteLength(text)), Buffer.from(text)]);

const ARRAY_TAG = 9;
const TYPES = {
  u32: { tag: 4, encode: u32 },
  i32: { tag: 5, encode: (value) => Buffer.from(Int32Array.of(value).buffer) },
  f32: { tag: 6, encode: (value) => Buffer.from(Float32Array.of(value).buffer) },
  string: { tag: 8, encode: string },
};

function tagged(type, value) {
  return Buffer.concat([u32(TYPES[type].tag), TYPES[type].encode(value)]);
}

function list(type, values) {
  const { tag, encode } = TYPES[type];
  return Buffer.concat([u32(ARRAY_TAG), u32(tag), u64(values.length), ...values.map(encode)]);
}
