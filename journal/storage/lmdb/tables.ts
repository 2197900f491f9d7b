// Apart from the connection, so that the public type declarations never reach those of lmdb, which do not compile strictly.

/**
 * `events` is the source of truth. Replay rebuilds every other table, whose rows end in a CRC-32. Content lies in
 * packs instead, because LMDB does not compress values, and its mapped pages count as the process's memory.
 *
 *   events   position: the SHA-256 of the envelope, then the envelope as JSON. A forgotten event leaves an empty one
 *   spans    stream, first index: where one append's events lie, and their last hash
 *   keys     stream, idempotency key: position
 *   blobs    address: pack, block, offset and size
 *   views    cached projections
 *   stats    the stat cache
 */
export const TABLES = ["events", "spans", "keys", "blobs", "views", "stats"] as const;
export type TableName = (typeof TABLES)[number];
