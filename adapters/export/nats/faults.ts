import { JetStreamApiError } from "@nats-io/jetstream";
import { errors } from "@nats-io/transport-node";
import { errnoOf, JournalError, messageOf } from "../../../journal/base/errors.js";

/** The codes of JetStream's errors. */
export const CODE = {
  noPeers: 10_005,
  noQuorum: 10_008,
  noResources: 10_023,
  notForAccount: 10_039,
  nameInUse: 10_058,
  streamNotFound: 10_059,
  subjectTaken: 10_071,
  notClustered: 10_074,
  notEnabled: 10_076,
  storeFailed: 10_077,
  maxBytesRequired: 10_113,
  offline: 10_118,
  subjectPending: 10_164,
} as const;

const TRANSIENT_CODES: readonly unknown[] = [CODE.noQuorum, CODE.offline, CODE.subjectPending];

export function codeOf(error: unknown): number | undefined {
  return error instanceof JetStreamApiError ? error.code : undefined;
}

/** Whether asking again may help, as it does while a cluster elects a leader. */
export function isTransient(error: unknown): boolean {
  if (isForbidden(error)) return false;
  const isUnanswered = error instanceof errors.TimeoutError || error instanceof errors.RequestError;
  return isUnanswered || hasNoResponders(error) || TRANSIENT_CODES.includes(codeOf(error));
}

/** The request had no responders: there is no JetStream, or for the moment no leader. */
export function hasNoResponders(error: unknown): boolean {
  return error instanceof Error && error.cause instanceof errors.RequestError && error.cause.isNoResponders();
}

export function connectionFailure(server: string, error: unknown): JournalError {
  const fail = (message: string, hint: string): JournalError =>
    new JournalError("network", message, { hint });
  if (error instanceof errors.AuthorizationError || error instanceof errors.UserAuthenticationExpiredError)
    return fail(
      `NATS at ${server} refused the credentials.`,
      "Check NATS_CREDS, NATS_NKEY, NATS_TOKEN, or NATS_USER and NATS_PASSWORD.",
    );
  const cause = messageOf(error) || errnoOf(error) || "no answer";
  return /tls|ssl|certificate/i.test(cause)
    ? fail(`TLS with NATS at ${server} failed (${cause}).`, "Check NATS_CA, NATS_CERT and NATS_KEY.")
    : fail(
        `Cannot reach NATS at ${server} (${cause}).`,
        "Check the address and try again. The local journal is whole.",
      );
}

export function noJetStream(server: string): JournalError {
  return new JournalError("network", `NATS at ${server} offers no JetStream to this account.`, {
    hint: "Start the server with --jetstream, or enable JetStream for the account.",
  });
}

export function requestFailure(server: string, error: unknown): JournalError {
  if (error instanceof JournalError) return error;
  const code = codeOf(error);
  if (code === CODE.notForAccount || code === CODE.notEnabled) return noJetStream(server);
  const fail = (what: string, hint: string): JournalError =>
    new JournalError("network", `NATS at ${server} ${what} (${messageOf(error)}).`, { hint, cause: error });
  if (code === CODE.noPeers || code === CODE.notClustered || code === CODE.noResources)
    return fail(
      "has too few nodes, or too little room, for the stream's replicas",
      "Start more nodes, or ask for fewer with --replicas.",
    );
  if (code === CODE.storeFailed)
    return fail(
      "has no room for the run",
      'Raise the limit with "nats stream edit --max-bytes", and push again.',
    );
  if (isForbidden(error)) return fail("denied a request", "Grant the subjects that docs/team.md lists.");
  return isTransient(error)
    ? fail(
        "stopped answering, or has too few nodes up for a quorum",
        "Try again when most nodes are up; the command resumes where it stopped.",
      )
    : fail("refused a request", "Fix that and try again; the command resumes where it stopped.");
}

function isForbidden(error: unknown): boolean {
  return (
    error instanceof errors.PermissionViolationError || (error instanceof Error && isForbidden(error.cause))
  );
}
