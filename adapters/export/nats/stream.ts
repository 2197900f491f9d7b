import {
  DiscardPolicy,
  RetentionPolicy,
  StorageType,
  type StreamConfig,
  type StreamInfo,
} from "@nats-io/jetstream";
import type { Connection } from "./connection.js";
import { CODE, codeOf } from "./faults.js";
import { withLimitIfRequired } from "./size-limit.js";

/** Undefined if there is no such stream. */
export function describeStream(
  { withRetry, manager }: Connection,
  name: string,
): Promise<StreamInfo | undefined> {
  return withRetry(() => manager.streams.info(name).catch(ignoreErrorCode(CODE.streamNotFound)));
}

/** Whoever loses a race to create the stream uses the winner's. */
export function createStream(
  connection: Connection,
  name: string,
  subjects: string,
  replicas: number,
): Promise<StreamInfo> {
  const { withRetry, manager } = connection;
  const config = {
    name,
    description: "Sealed AgentDiff runs",
    subjects: [subjects],
    storage: StorageType.File,
    retention: RetentionPolicy.Limits,
    discard: DiscardPolicy.New,
    num_replicas: replicas,
    deny_delete: true,
    deny_purge: true,
    allow_rollup_hdrs: false,
  };
  return withRetry(
    async () =>
      (await withLimitIfRequired(connection, replicas, (limit) =>
        manager.streams.add({ ...config, ...limit }),
      ).catch(ignoreErrorCode(CODE.nameInUse))) ?? manager.streams.info(name),
  );
}

/** The ways in which a client could delete messages from a stream. */
export function deletionRisks(config: StreamConfig): string[] {
  return keysThatHold({
    deletes: !config.deny_delete,
    purges: !config.deny_purge,
    "roll-ups": config.allow_rollup_hdrs,
    "removal by consumers": config.retention !== RetentionPolicy.Limits,
    "overwriting a subject": config.max_msgs_per_subject > 0 && !config.discard_new_per_subject,
  });
}

/** The ways in which a stream drops messages by itself. Its operator may have chosen these. */
export function retentionRisks(config: StreamConfig): string[] {
  return keysThatHold({
    "lets runs expire": config.max_age > 0,
    "drops the oldest runs when it is full":
      config.discard === DiscardPolicy.Old && (config.max_msgs > 0 || config.max_bytes > 0),
    "is kept in memory only": config.storage === StorageType.Memory,
  });
}

/** Turns one expected answer of JetStream's into undefined. */
export function ignoreErrorCode(code: number): (error: unknown) => undefined {
  return (error) => {
    if (codeOf(error) !== code) throw error;
    return undefined;
  };
}

function keysThatHold(facts: Record<string, boolean>): string[] {
  return Object.keys(facts).filter((key) => facts[key]);
}
