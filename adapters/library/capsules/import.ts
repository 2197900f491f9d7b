import { JournalError } from "../../../journal/base/errors.js";
import { sha256OfPieces } from "../../../journal/base/hash.js";
import type { Project } from "../../../journal/base/location.js";
import { foldRun } from "../../../journal/run/run.js";
import { BLOCK_BYTES } from "../../../journal/storage/content/pack.js";
import { signerOf } from "../../../journal/storage/seals/seal.js";
import { ownKeys } from "../../../journal/storage/seals/signing-key.js";
import {
  loadTrust,
  type Provenance,
  provenanceOf,
  type Trust,
} from "../../../journal/storage/seals/trust.js";
import type { Store } from "../../../journal/storage/store.js";
import { openProject } from "../../system/open-project.js";
import { type Capsule, openCapsule } from "./capsule.js";

/** Whose signatures to trust, and whether one is required. */
export interface TrustOptions {
  /** Files of public keys to trust this once. Giving any implies `requireTrusted`. */
  trust?: readonly string[] | undefined;
  /** Refuses a run that no trusted key has signed. */
  requireTrusted?: boolean | undefined;
}

/** What an import added to the store, and who signed it. */
export interface CapsuleImport extends Provenance {
  run_id: string;
  /** False if the store held the run already. */
  imported: boolean;
  /** How many blobs were new to the store. */
  added: number;
  head: string;
}

/** The trusted keys, and whether runs that none of them signed are refused. */
export interface TrustRequirement {
  trust: Trust;
  strict: boolean;
}

export function trustRequirementOf({ trust = [], requireTrusted }: TrustOptions): TrustRequirement {
  return { trust: loadTrust(trust), strict: requireTrusted === true || trust.length > 0 };
}

/** Verifies a capsule, then adds its run to the store in one transaction. A second time adds only new content. */
export function importCapsule(project: Project, path: string, options: TrustOptions = {}): CapsuleImport {
  const requirement = trustRequirementOf(options);
  using capsule = openCapsule(path);
  using store = openProject(project);
  return addCapsuleToStore(store, capsule, requirement);
}

export function addCapsuleToStore(
  store: Store,
  capsule: Capsule,
  { trust, strict }: TrustRequirement,
): CapsuleImport {
  const { seal } = capsule;
  const { trusted, signer } = provenanceOf(seal, trust);
  if (strict && !trusted) {
    const signed = signer ? `is signed by the key ${signer}, which is not trusted` : "is not signed";
    throw new JournalError("damaged", `The capsule ${capsule.name} ${signed}.`, {
      hint: 'Get the signer\'s key file another way, and add it with "agentdiff keys trust FILE".',
    });
  }
  return store.exclusive(() => {
    const held = existingOrigin(store, capsule);
    if (!held) refuseFalseClaims(store, capsule, trusted);
    const added = held === "own" ? 0 : putContent(store, capsule);
    if (!held || added > 0) store.commit(() => held ?? appendImportedRun(store, capsule));
    // A run keeps the seal that it first came with.
    const kept = store.entry("run.sealed", seal.run)?.data ?? seal;
    return { run_id: seal.run, imported: !held, added, head: seal.head, ...provenanceOf(kept, trust) };
  });
}

function existingOrigin(store: Store, capsule: Capsule): "own" | "imported" | undefined {
  const { run, head } = capsule.seal;
  const ours = store.journal.head(run).hash;
  if (ours === null && !store.entry("run.opened", run)) return undefined;
  if (ours !== head)
    throw refusal(capsule, `the store holds another history of run ${run}, with head ${ours}`);
  return store.entry("run.imported", run) ? "imported" : "own";
}

/** Refuses a capsule that claims to undo a run that it may not, or that names sensitive content in this store. */
function refuseFalseClaims(store: Store, capsule: Capsule, trusted: boolean): void {
  const { run, signer } = capsule.seal;
  const { target } = foldRun(capsule.events).started;
  if (target !== undefined && store.entry("run.opened", target)) {
    if (!store.entry("run.imported", target))
      throw refusal(capsule, `it claims to undo run ${target}, which was recorded here`);
    if (!trusted && store.entry("run.sealed", target)?.data.signer !== signer)
      throw refusal(capsule, `it claims to undo run ${target}, which another key signed`);
    if (undoes(store, target, run)) throw refusal(capsule, `it and run ${target} claim to undo each other`);
  }
  // Otherwise a diff of that run would show a sensitive file of ours, under any name that it likes.
  const claimed = [...capsule.omitted.keys()].find((hash) => isKeyed(store, hash));
  if (claimed && !ownKeys().some((key) => signerOf(key) === signer))
    throw refusal(capsule, `it names ${claimed}, which is the address of sensitive content in this store`);
}

function undoes({ journal }: Store, rollback: string, run: string): boolean {
  for (let id: string | undefined = rollback; id !== undefined; ) {
    if (id === run) return true;
    const first = journal.at(id, 0);
    id = first?.type === "run.started" ? first.data.target : undefined;
  }
  return false;
}

function isKeyed({ content }: Store, hash: string): boolean {
  return content.has(hash) && sha256OfPieces(content.stream(hash)) !== hash;
}

function putContent({ content }: Store, capsule: Capsule): number {
  const wanted = [...capsule.carried].filter(([hash]) => !content.has(hash) || content.faultOf(hash));
  for (const [hash, { size }] of wanted) {
    if (size <= BLOCK_BYTES) content.put(capsule.read(hash), { distrust: true });
    else content.putChunks(capsule.chunks(hash), { distrust: true });
  }
  return wanted.length;
}

function appendImportedRun(store: Store, { seal, envelopes, events, carried }: Capsule): void {
  const { run } = seal;
  store.journal.adopt(run, envelopes);
  store.enter({ type: "run.opened", data: { run, kind: foldRun(events).started.kind } });
  store.enter({ type: "run.imported", data: { run, carried: carried.size } });
  store.enter({ type: "run.sealed", data: seal });
}

function refusal({ name }: Capsule, reason: string): JournalError {
  return new JournalError("refused", `The capsule ${name} is refused: ${reason}.`, {
    hint: "Nothing was written. To look at it all the same, import it into another store with --store.",
  });
}
