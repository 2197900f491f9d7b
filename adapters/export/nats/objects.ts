import { createReadStream } from "node:fs";
import { Readable } from "node:stream";
import { Objm } from "@nats-io/obj";
import { errnoOf, JournalError } from "../../../journal/base/errors.js";
import type { Connection } from "./connection.js";
import { CODE } from "./faults.js";
import { withLimitIfRequired } from "./size-limit.js";
import { ignoreErrorCode } from "./stream.js";

/** The object store's bucket for the capsules that are too large for a message. */
export class Bucket {
  readonly #connection: Connection;
  readonly #name: string;

  constructor(connection: Connection, name: string) {
    this.#connection = connection;
    this.#name = name;
  }

  /** Creates the bucket unless it is there. */
  async ensure(replicas: number): Promise<void> {
    const { withRetry, client } = this.#connection;
    await withRetry(() =>
      withLimitIfRequired(this.#connection, replicas, (limit) =>
        new Objm(client).create(this.#name, { replicas, ...limit }),
      ).catch(ignoreErrorCode(CODE.nameInUse)),
    );
  }

  async put(name: string, path: string): Promise<void> {
    const { withRetry, client, nats } = this.#connection;
    const options = { max_chunk_size: Math.min(256 * 1024, (nats.info?.max_payload ?? 0) >> 1) };
    await withRetry(async () => {
      const objects = await new Objm(client).open(this.#name, false);
      await objects.put({ name, options }, Readable.toWeb(createReadStream(path)));
    });
  }

  async isWhole(name: string): Promise<boolean> {
    try {
      for await (const _ of this.chunks(name));
      return true;
    } catch (error) {
      if (errnoOf(error) !== "damaged") throw error;
      return false;
    }
  }

  /** Fetches chunk by chunk. The client's `get` buffers without bound, and waits for ever for a chunk that is gone. */
  async *chunks(name: string): AsyncGenerator<Uint8Array> {
    const { withRetry, client, manager } = this.#connection;
    const objects = await new Objm(client).open(this.#name, false);
    const info = await withRetry(() => objects.info(name).catch(ignoreErrorCode(CODE.streamNotFound)));
    if (!info || info.deleted) throw gone(name);
    const query = { seq: 1, next_by_subj: `$O.${this.#name}.C.${info.nuid}` };
    for (let left = info.chunks; left > 0; left--) {
      const chunk = await withRetry(() => manager.streams.getMessage(`OBJ_${this.#name}`, query));
      if (!chunk) throw gone(name);
      query.seq = chunk.seq + 1;
      yield chunk.data;
    }
  }
}

function gone(name: string): JournalError {
  return new JournalError("damaged", `Its capsule ${name} is no longer in the object store.`, {
    hint: 'Its sender can put it back with "agentdiff push --from-start".',
  });
}
