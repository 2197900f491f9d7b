import { TRANSCRIPT_FORMATS, type TranscriptFormat } from "./formats.js";
import type { JsonObject } from "./json.js";
import type { Reader } from "./reader.js";
import { anthropic } from "./readers/anthropic.js";
import { atif } from "./readers/atif.js";
import { claudeCodeSession } from "./readers/claude-code-session.js";
import { claudeCodeStream } from "./readers/claude-code-stream.js";
import { codexExec } from "./readers/codex-exec.js";
import { codexRollout } from "./readers/codex-rollout.js";
import { geminiCli } from "./readers/gemini-cli.js";
import { geminiStream } from "./readers/gemini-stream.js";
import { generic } from "./readers/generic.js";
import { langchain } from "./readers/langchain.js";
import { miniSweAgent } from "./readers/mini-swe-agent.js";
import { openai } from "./readers/openai.js";
import { openaiResponses } from "./readers/openai-responses.js";
import { openhands } from "./readers/openhands.js";
import { openhandsSdk } from "./readers/openhands-sdk.js";
import { otlpGenai } from "./readers/otlp-genai.js";
import { sweAgent } from "./readers/swe-agent.js";

export const READERS: Record<TranscriptFormat, Reader> = {
  openai,
  anthropic,
  generic,
  "openai-responses": openaiResponses,
  "claude-code-session": claudeCodeSession,
  "claude-code-stream": claudeCodeStream,
  "codex-rollout": codexRollout,
  "codex-exec": codexExec,
  "gemini-cli": geminiCli,
  "gemini-stream": geminiStream,
  atif,
  "swe-agent": sweAgent,
  "mini-swe-agent": miniSweAgent,
  openhands,
  "openhands-sdk": openhandsSdk,
  langchain,
  "otlp-genai": otlpGenai,
};

/** The format that a record proves, if any. */
export function formatOf(record: JsonObject): TranscriptFormat | undefined {
  return TRANSCRIPT_FORMATS.findLast((format) => READERS[format].recognises(record));
}
