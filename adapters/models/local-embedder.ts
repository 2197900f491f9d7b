// Embeddings from a small model in this process. Its runtime is about 500 MB, so it is installed only by those who want it.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { availableParallelism, homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import * as z from "zod";
import type { Embedder } from "../../cortex/provider.js";
import { errnoOf, JournalError, messageOf } from "../../journal/base/errors.js";
import { shellQuote } from "../../journal/base/shell-quote.js";

const RUNTIME = "@huggingface/transformers";
const RUNTIME_MAJOR = 4;
const MOST_THREADS = 4;
const FOLDER_HINT =
  "The folder needs config.json, tokenizer.json, tokenizer_config.json, and onnx/model_quantized.onnx or onnx/model.onnx.";

type Extractor = (text: string, options: object) => Promise<{ data: Iterable<number> }>;
type Pipeline = (task: string, model: string, options: object) => Promise<Extractor>;

const runtimeSchema = z.object({
  pipeline: z.custom<Pipeline>((value) => typeof value === "function"),
  env: z.custom<{ cacheDir: string; remoteHost: string; allowRemoteModels: boolean }>(Boolean),
});

/** A server that answers many searches loads each model once. */
const loaded = new Map<string, Extractor>();

/** Lets a model be downloaded, and is told before that starts. */
export interface Download {
  onProgress?: ((message: string) => void) | undefined;
}

/** `model` is a name on the Hugging Face hub, or an absolute folder. Only `download` lets it use the network. */
export async function openLocalEmbedder(model: string, download?: Download): Promise<Embedder> {
  const extract = loaded.get(model) ?? (await loadModel(model, download));
  loaded.set(model, extract);
  return {
    model,
    async embed(texts, signal) {
      const vectors: number[][] = [];
      // One at a time: a batch is padded to its longest text, and quantized as a whole.
      for (const text of texts) {
        signal?.throwIfAborted();
        vectors.push([...(await extract(text, { pooling: "mean", normalize: true })).data]);
      }
      return vectors;
    },
  };
}

async function loadModel(model: string, download: Download | undefined): Promise<Extractor> {
  const { pipeline, env } = loadRuntime();
  const threads = Math.min(MOST_THREADS, Math.ceil(availableParallelism() / 2));
  const isFolder = isAbsolute(model);
  const isCached = !isFolder && existsSync(join(modelsFolder(), model, "onnx/model_quantized.onnx"));
  if (!isFolder && !isCached) download?.onProgress?.(`Downloading ${model} to ${modelsFolder()}...`);
  // Some of the runtime's requests ignore the options of a call, and follow only these settings.
  const before = {
    cacheDir: env.cacheDir,
    remoteHost: env.remoteHost,
    allowRemoteModels: env.allowRemoteModels,
  };
  Object.assign(env, {
    cacheDir: modelsFolder(),
    remoteHost: process.env.HF_ENDPOINT || env.remoteHost,
    allowRemoteModels: download !== undefined && !isFolder,
  });
  try {
    const dtype = isFolder && !existsSync(join(model, "onnx/model_quantized.onnx")) ? "fp32" : "q8";
    return await pipeline("feature-extraction", model, {
      dtype,
      session_options: { intraOpNumThreads: threads },
    });
  } catch (cause) {
    const missing = /not found locally at "(.*)"/.exec(messageOf(cause))?.[1];
    const reason = missing ? `${missing} is missing` : messageOf(cause).replace(/\.$/, "");
    throw new JournalError("provider", `The model ${model} could not be loaded: ${reason}.`, {
      hint: isFolder ? FOLDER_HINT : hubHint(model, download !== undefined, isCached),
      cause,
    });
  } finally {
    Object.assign(env, before);
  }
}

function hubHint(model: string, mayDownload: boolean, isCached: boolean): string {
  const index = '"agentdiff cortex memory index"';
  // The runtime never fetches a file that it has, however damaged.
  if (isCached) return `Delete ${join(modelsFolder(), model)}, and run ${index}.`;
  return mayDownload
    ? "Check the name and the network, or give a folder with --local-model."
    : `Download it again with ${index}.`;
}

/** A folder of its own serves every way of installing this package. An application may bring the runtime as a peer. */
function loadRuntime(): z.infer<typeof runtimeSchema> {
  const folder = join(cacheFolder(), "runtime");
  const command = shellQuote([
    "npm",
    "install",
    "--prefix",
    folder,
    "--ignore-scripts",
    `${RUNTIME}@${RUNTIME_MAJOR}`,
  ]);
  const hint = `Install it with: ${command}`;
  for (const from of [join(folder, "index.js"), import.meta.url]) {
    const load = createRequire(from);
    try {
      return runtimeSchema.parse(load(RUNTIME));
    } catch (cause) {
      if (errnoOf(cause) === "MODULE_NOT_FOUND") continue;
      throw new JournalError("provider", `${RUNTIME} does not load: ${messageOf(cause).split("\n")[0]}`, {
        hint,
        cause,
      });
    }
  }
  throw new JournalError("provider", `Search by meaning needs ${RUNTIME}, which is not installed.`, { hint });
}

const modelsFolder = (): string => join(cacheFolder(), "models");

function cacheFolder(): string {
  const cache = process.env.XDG_CACHE_HOME;
  return join(cache && isAbsolute(cache) ? cache : join(homedir(), ".cache"), "agentdiff");
}
