import * as z from "zod";
import type { Draft } from "../../journal/events/catalog.js";
import type { TreeCaptured } from "../../journal/events/workspace.js";
import type { Store } from "../../journal/store.js";
import { diffRefs } from "../../projections/git.js";
import { readRefs } from "../git/refs.js";

type GitState = TreeCaptured["git"];

const refsSchema = z.record(z.string(), z.string());

/** Stores the project's git refs as they are now. There can be thousands, so the event holds their address. */
export function captureRefs({ content, project }: Store): GitState {
  const git = readRefs(project.root);
  return git
    ? { refs: content.put(Buffer.from(JSON.stringify(git.refs)), { lane: "trees" }), head: git.head }
    : undefined;
}

export function refMoves({ content }: Store, before: GitState, after: GitState): Draft[] {
  if (!before || !after || before.refs === after.refs) return [];
  if (content.faultOf(before.refs) || content.faultOf(after.refs)) {
    return [
      {
        type: "notice.raised",
        data: { level: "note", path: null, reason: "git refs moved, but their stored copy is damaged" },
      },
    ];
  }
  const read = (hash: string): Record<string, string> =>
    refsSchema.parse(JSON.parse(content.read(hash).toString()));
  const moves = diffRefs(read(before.refs), read(after.refs));
  return moves.length > 0 ? [{ type: "git.moved", data: { moves } }] : [];
}
