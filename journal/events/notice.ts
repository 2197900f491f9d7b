import * as z from "zod";

const noticeSchema = z.object({
  /** What kind of notice it is, for programs, such as `call-abandoned`. Unlike `reason`, it is never reworded. */
  code: z.string(),
  /** A warning makes the run's outcome at least `review`. */
  level: z.enum(["note", "warning"]),
  path: z.string().nullable(),
  reason: z.string(),
  /** What was at the path changed or went in a way that no rollback can undo. */
  irreversible: z.literal(true).optional(),
});
export type Notice = z.infer<typeof noticeSchema>;

export const noticeEvents = { "notice.raised": noticeSchema };

export function notice(
  level: Notice["level"],
  code: string,
  reason: string,
  path: string | null = null,
): { type: "notice.raised"; data: Notice } {
  return { type: "notice.raised", data: { code, level, path, reason } };
}

/** Why a run's calls may be incomplete: part of its transcript was not read, or the one that was asked for is missing. */
export function unreadTranscript(notices: readonly Notice[]): string[] {
  return notices
    .filter(
      ({ code, level }) =>
        level === "warning" && (code === "transcript-unread" || code === "transcript-not-attached"),
    )
    .map(({ reason }) => reason);
}

/** The sentences that version 1 stored. One that is not listed gets the code `other`. */
const CODES_OF_VERSION_1: readonly (readonly [RegExp, string])[] = [
  [/^transcript: /, "transcript-warning"],
  [/^the transcript was not attached/, "transcript-not-attached"],
  [/^The run is not signed/, "unsigned"],
  [/^a model call failed/, "model-call-failed"],
  [/^something was not recorded/, "recording-failed"],
  [/^paused, until/, "paused"],
  [/^a git repository appeared/, "repository-appeared"],
  [/^another repository took its place/, "repository-replaced"],
  [/^the root's mode changed/, "root-mode-changed"],
  [/^(its stored listing|git refs moved, but their stored copy) is damaged/, "stored-copy-damaged"],
  [/never reported back|was given up while it ran/, "call-abandoned"],
  [/was not seen before it ran/, "call-not-seen"],
  [/^(this |it is now an unobserved )/, "unobserved-change"],
  [/^srt /, "sandbox-coverage"],
];

/** Version 1 had only the sentence. */
export const noticeVersion1 = noticeSchema.omit({ code: true }).transform(
  (stored): Notice => ({
    code: CODES_OF_VERSION_1.find(([sentence]) => sentence.test(stored.reason))?.[1] ?? "other",
    ...stored,
  }),
);
