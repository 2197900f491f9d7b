import { existsSync, readFileSync } from "node:fs";
import { decodeText } from "../../../journal/base/decode.js";
import { JournalError } from "../../../journal/base/errors.js";
import type { Project } from "../../../journal/base/location.js";
import { memoize } from "../../../journal/base/memoize.js";
import { shorten } from "../../../journal/base/text.js";
import { formatBytes } from "../../../journal/base/units.js";
import { onDisk } from "../../../journal/capture/files.js";
import { insideRoot } from "../../../journal/capture/root.js";
import type { FileState } from "../../../journal/events/workspace.js";
import { currentTree } from "../../../journal/rollback/put-back.js";
import { gateOf } from "../../../journal/run/masking-gate.js";
import { promptText } from "../../../journal/run/prompt-index.js";
import { isSensitivePath } from "../../../journal/secrets/sensitive-paths.js";
import { REDACTED } from "../../../journal/secrets/span.js";
import type { Store } from "../../../journal/storage/store.js";
import { openView } from "../../../journal/storage/views.js";
import { type BlameRow, blameView, contentName, rowsBefore } from "../../../projections/runs/blame.js";
import { authorsOfLines } from "../../../projections/runs/blame-lines.js";
import { maskedLines } from "../../../projections/runs/hunks.js";
import { openProject } from "../../system/open-project.js";
import { storedContents } from "./diff.js";

const LARGEST_BYTES = 8 * 1024 * 1024;
const LONGEST_PROMPT = 200;

/** A line of a file as it is now. `run_id`, `prompt` and `step` are null where no run wrote it. */
export interface BlameLine {
  /** From 1. */
  line: number;
  /** Without its line end. */
  text: string;
  run_id: string | null;
  prompt: number | null;
  /** Also null for a wrapped command. */
  step: number | null;
  /** The start of the prompt. */
  prompt_text: string | null;
  /** A call with no seen end wrote it, or else the user did meanwhile. */
  uncertain?: true;
  /** The earlier versions that would name its author have expired. */
  unknown?: true;
}

/**
 * The prompt and step that wrote each line of a file, through renames, formatting, rollbacks and the user's edits.
 * Secrets are masked unless `showSensitive` is set.
 */
export function blameLines(
  project: Project,
  path: string,
  { showSensitive = false }: { showSensitive?: boolean | undefined } = {},
): BlameLine[] {
  using store = openProject(project);
  const subject = insideRoot(project.root, path);
  const { state, text } = presentText(store, subject);
  const lines = splitLines(text);
  const history = historyOf(store, subject, state.hash);
  const rows: BlameRow[] = [];
  const contents = storedContents(store.content);
  const authors = authorsOfLines(
    { hash: state.hash, lines },
    {
      rowAt(age) {
        for (let next: BlameRow | undefined; rows.length <= age; rows.push(next)) {
          next = history.next().value;
          if (!next) break;
        }
        return rows[age];
      },
      linesOf: memoize((hash) =>
        store.content.has(hash) ? splitLines(decodeText(store.content.read(hash))) : undefined,
      ),
    },
  );
  const writers = new Set([undefined, ...rows.map(({ run_id }) => run_id)]);
  const masked = (): string[] =>
    isSensitivePath(subject) || contents.isCopyOfSecret(state)
      ? lines.map((line) => line && REDACTED)
      : maskedLines(lines.join("\n"), ...[...writers].map((run) => gateOf(store).secrets(run)));
  const shown = showSensitive ? lines : masked();
  const prompts = new Map(
    [...new Set(authors)].map((row) => [
      row,
      row?.prompt_index === undefined ? null : promptText(store, row.run_id, row.prompt_index),
    ]),
  );
  return authors.map((row, at) => {
    const asked = prompts.get(row) ?? null;
    return {
      line: at + 1,
      text: shown[at] ?? "",
      run_id: row?.run_id ?? null,
      prompt: row?.prompt ?? null,
      step: row?.step ?? null,
      prompt_text: asked && shorten(asked, LONGEST_PROMPT),
      ...(row?.attribution === "uncertain" && { uncertain: true }),
      ...(row === undefined && { unknown: true }),
    };
  });
}

/** A file's changes from before a position, newest first, on through its earlier names. `content` is what it held then. */
function* historyOf(
  store: Store,
  path: string,
  content: string | null,
  before?: number,
): Generator<BlameRow, undefined> {
  const table = openView(store, blameView);
  const isOwn = ({ run_id }: BlameRow): boolean => !store.entry("run.imported", run_id);
  let oldest = { content, position: before };
  for (const row of rowsBefore(table, path, before)) {
    if (row.path !== path || !isOwn(row)) continue;
    const { renamed_from, position } = row;
    if (renamed_from !== undefined) {
      // The move may also have edited the file, so it is a change from what lay at the old name.
      const [departure] = rowsBefore(table, renamed_from, position + 1);
      const moved = departure?.position === position ? departure.before : null;
      yield { ...row, before: moved };
      return yield* historyOf(store, renamed_from, moved, position);
    }
    yield row;
    oldest = { content: row.before, position };
  }
  if (oldest.content === null) return;
  // A move that no run saw is known by its content, and by the old name being gone.
  for (const row of rowsBefore(table, contentName(oldest.content), oldest.position)) {
    if (isOwn(row) && row.path !== path && !existsSync(onDisk(store.project.root, row.path)))
      return yield* historyOf(store, row.path, oldest.content, row.position + 1);
  }
}

function presentText(store: Store, path: string): { state: FileState; text: string } {
  const refusal = (code: "usage" | "limit", why: string): JournalError =>
    new JournalError(code, `Cannot blame the lines of "${path || "."}": ${why}.`, {
      hint: "Without --lines, blame lists its recorded changes.",
    });
  const state = currentTree(store).stateAt(path);
  if (typeof state === "string") throw refusal("usage", state);
  if (state.kind !== "file")
    throw refusal(
      "usage",
      { absent: "it does not exist", directory: "it is a folder", symlink: "it is a link" }[state.kind],
    );
  if (state.size > LARGEST_BYTES) throw refusal("limit", `it is over ${formatBytes(LARGEST_BYTES)}`);
  const text = decodeText(readFileSync(onDisk(store.project.root, path)));
  if (text.includes("\0")) throw refusal("usage", "it is not text");
  return { state, text };
}

function splitLines(text: string): string[] {
  return text === "" ? [] : text.replace(/(\r\n?|\n)$/, "").split(/\r\n?|\n/);
}
