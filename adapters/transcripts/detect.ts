import { TRANSCRIPT_FORMATS, type TranscriptFormat } from "./formats.js";
import type { JsonObject } from "./json.js";
import type { Reader } from "./reader.js";
import { anthropic } from "./readers/anthropic.js";
import { generic } from "./readers/generic.js";
import { openai } from "./readers/openai.js";

export const READERS: Record<TranscriptFormat, Reader> = {
  openai,
  anthropic,
  generic,
};

/** The format that a record proves, if any. A format that builds on another is asked first. */
export function formatOf(record: JsonObject): TranscriptFormat | undefined {
  return TRANSCRIPT_FORMATS.findLast((format) => READERS[format].recognises(record));
}
