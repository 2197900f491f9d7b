import { realpathSync, statSync } from "node:fs";
import { dirname, resolve, sep } from "node:path";
import { errnoOf, JournalError } from "../../journal/errors.js";
import type { Draft } from "./draft.js";
import { isObject, type JsonObject } from "./json.js";
import { readRecords } from "./records.js";
import { NotUnderstood, quoted } from "./warnings.js";

/** Reads the files that a transcript refers to, such as its sub-agents' logs, each at most once. */
export class LinkedFiles {
  private readonly seen = new Set<string>();

  constructor(private readonly draft: Draft) {}

  /** Reads the first of `paths` that exists. They are relative to the transcript's folder. */
  async read(paths: string[], take: (record: JsonObject) => void): Promise<void> {
    const { warnings } = this.draft;
    const name = quoted(paths[0]?.split("/").at(-1));
    const file = paths.map((path) => this.locate(path)).find((found) => found !== undefined);
    if (file === undefined) {
      warnings.add(`the sub-agent or continuation file ${name} is absent, so its calls are not counted`);
      return;
    }
    if (this.seen.has(file)) return;
    this.seen.add(file);
    try {
      await readRecords(file, ({ value }) =>
        warnings.each(`a record of ${name}`, [value], (record) => {
          if (!isObject(record)) throw new NotUnderstood("it is not a JSON object");
          take(record);
        }),
      );
    } catch (error) {
      if (!(error instanceof JournalError) || error.code === "limit") throw error;
      warnings.add(`skipped the rest of a linked file: ${error.message}`);
    }
  }

  /** A transcript is untrusted, so it can name only regular files below its own folder. */
  private locate(path: string): string | undefined {
    if (this.draft.source === "-") return undefined;
    try {
      const source = realpathSync(this.draft.source);
      this.seen.add(source);
      const folder = dirname(source);
      const file = realpathSync(resolve(folder, path));
      return file.startsWith(folder.endsWith(sep) ? folder : folder + sep) && statSync(file).isFile()
        ? file
        : undefined;
    } catch (error) {
      if (errnoOf(error) === undefined) throw error;
      return undefined;
    }
  }
}
