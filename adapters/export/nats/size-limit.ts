import type { Connection } from "./connection.js";
import { CODE, codeOf } from "./faults.js";

const MOST_BYTES = 1024 ** 3;
/** A limit is reserved in full, and the account also has to hold the project's bucket and other projects. */
const SHARE_OF_ACCOUNT = 1 / 8;

/** Creates a stream or a bucket without a size limit, or with one if the account demands it. */
export async function withLimitIfRequired<Created>(
  { manager }: Connection,
  replicas: number,
  create: (limit: { max_bytes?: number }) => Promise<Created>,
): Promise<Created> {
  try {
    return await create({});
  } catch (error) {
    if (codeOf(error) !== CODE.maxBytesRequired) throw error;
  }
  const account = await manager.getAccountInfo();
  const tier = Object.entries(account.tiers ?? {}).find(([name]) => name === `R${replicas}`)?.[1];
  const { max_storage, storage_max_stream_bytes } = (tier ?? account).limits;
  const bounds = [MOST_BYTES, storage_max_stream_bytes, (max_storage * SHARE_OF_ACCOUNT) / replicas];
  return create({ max_bytes: Math.ceil(Math.min(...bounds.filter((bytes) => bytes > 0))) });
}
