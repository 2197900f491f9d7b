import { isUtf8 } from "node:buffer";
import type { JournalEvent } from "../../journal/envelope.js";
import type { TranscriptEvent } from "../../journal/events/transcript.js";
import { mapPayload } from "../../journal/payloads.js";
import { type KnownSecrets, maskKnown } from "../known-secrets.js";
import type { Contents } from "../patch.js";

// A report or a trace travels like a capsule, so it must not quote what the project's sensitive files hold.

export function maskedTexts<Event extends JournalEvent | TranscriptEvent>(
  events: readonly Event[],
  secrets: KnownSecrets,
): Event[] {
  return events.map((event) =>
    mapPayload(event, (payload) =>
      "text" in payload ? { text: maskKnown(secrets, payload.text) } : payload,
    ),
  );
}

/** Masks the texts, and the command lines and the task too. */
export function maskedEvents(events: readonly JournalEvent[], secrets: KnownSecrets): JournalEvent[] {
  const mask = (text: string): string => maskKnown(secrets, text);
  return maskedTexts(events, secrets).map((event) => {
    if (event.type === "process.ended") {
      const survivors = event.data.survivors.map((survivor) => ({
        ...survivor,
        command: mask(survivor.command),
      }));
      return { ...event, data: { ...event.data, survivors } };
    }
    if (event.type !== "run.started") return event;
    const { task, command } = event.data;
    return {
      ...event,
      data: { ...event.data, task: task && mask(task), command: command?.map(mask) ?? null },
    };
  });
}

export function maskedContents(contents: Contents, secrets: KnownSecrets): Contents {
  return {
    isCopyOfSecret: (file) => contents.isCopyOfSecret(file),
    read(file) {
      const bytes = contents.read(file);
      return bytes && isUtf8(bytes) ? Buffer.from(maskKnown(secrets, bytes.toString())) : bytes;
    },
  };
}
