import { mutationsIn } from "../events/content-references.js";
import type { JournalEvent } from "../events/envelope.js";
import { carriesFileContent, payloadBlob } from "../events/payloads.js";
import type { FileState } from "../events/workspace.js";
import { isSensitivePath } from "../secrets/sensitive-paths.js";

/** What a run uses a blob for, from the safest to export to the least safe. */
const CONTENT_CLASSES = ["message", "arguments", "result", "file", "sensitive"] as const;
export type ContentClass = (typeof CONTENT_CLASSES)[number];

export interface ClassifiedContent {
  /** A blob that has several uses gets the strictest. */
  byAddress: Map<string, ContentClass>;
  /** Ordinary paths that held an exact copy of a sensitive file. Their content has an unkeyed hash. */
  copies: string[];
}

/** Sorts a run's content by use. Once a path has held a secret, all its versions are sensitive. */
export function classifyContent(
  events: readonly JournalEvent[],
  isCopyOfSecret: (file: FileState) => boolean,
): ClassifiedContent {
  const byAddress = new Map<string, ContentClass>();
  const note = (hash: string, use: ContentClass): unknown =>
    CONTENT_CLASSES.indexOf(use) >= CONTENT_CLASSES.indexOf(byAddress.get(hash) ?? use) &&
    byAddress.set(hash, use);
  const files = events
    .flatMap(mutationsIn)
    .flatMap(({ path, before, after }) =>
      [before, after].flatMap((file) => (file.kind === "file" ? { path, file } : [])),
    );
  const copies = new Set(
    files.filter(({ path, file }) => !isSensitivePath(path) && isCopyOfSecret(file)).map(({ path }) => path),
  );
  for (const { path, file } of files)
    if (file.stored) note(file.hash, isSensitivePath(path) || copies.has(path) ? "sensitive" : "file");
  for (const event of events) {
    const blob = payloadBlob(event);
    if (blob) note(blob, PAYLOAD_CLASSES[event.type] ?? "message");
  }
  return { byAddress, copies: [...copies] };
}

const PAYLOAD_CLASSES: Partial<Record<JournalEvent["type"], ContentClass>> = {
  "tool.requested": "arguments",
  "tool.returned": "result",
  "process.ended": "result",
  "evidence.fetched": "result",
};

/** Messages and arguments are exported by default. Files are not, nor are results, which often quote files. */
export function isExportedByDefault(use: ContentClass, text: () => string): boolean {
  return use === "message" || (use === "arguments" && !carriesFileContent(text()));
}
