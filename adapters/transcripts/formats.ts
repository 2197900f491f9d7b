/** Apart from the readers, so that a command can list the names without loading them. */
export const TRANSCRIPT_FORMATS = ["openai", "anthropic", "generic"] as const;

export type TranscriptFormat = (typeof TRANSCRIPT_FORMATS)[number];
