// Edits JSON text in place. Every byte outside the edit stays, and `remove` takes back an `append` exactly.
import { type Node, parseTree } from "jsonc-parser";

export type JsonPath = readonly (string | number)[];

/** Adds a value to the end of the array at `path`, or under `key` to the object there. */
export function append(text: string, path: JsonPath, value: unknown, key?: string): string {
  const container = nodeAt(text, path);
  const last = container.children?.at(-1);
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const isOneLine = !text.trim().includes("\n") && text.includes('"');
  const unit = isOneLine ? "" : (/^[ \t]+(?=\S)/m.exec(text)?.[0] ?? "  ");
  const outer = isOneLine ? "" : newline + indentAt(text, container.offset);
  const inner = outer + unit;
  const label = key === undefined ? "" : `${JSON.stringify(key)}:${isOneLine ? "" : " "}`;
  const member = inner + label + JSON.stringify(value, null, unit).replaceAll("\n", inner);
  if (last) return splice(text, endOf(last), endOf(last), `,${member}`);
  // It may hold a comment.
  const inside = text.slice(container.offset + 1, endOf(container) - 1).trimEnd();
  return splice(text, container.offset + 1, endOf(container) - 1, inside + member + outer);
}

/** Removes the array item or the object member at `path`. The comments beside it stay. */
export function remove(text: string, path: JsonPath): string {
  const node = nodeAt(text, path);
  const member = node.parent?.type === "property" ? node.parent : node;
  const container = member.parent ?? member;
  const siblings = container.children ?? [];
  const at = siblings.indexOf(member);
  const [before, after] = [siblings[at - 1], siblings[at + 1]];
  const cut = (start: number, end: number): string => {
    const gaps = text.slice(start, member.offset) + text.slice(endOf(member), end);
    return splice(text, start, end, gaps.match(/\/\/[^\n]*\n|\/\*.*?\*\//gs)?.join("") ?? "");
  };
  if (before) return cut(endOf(before), endOf(member));
  return after ? cut(member.offset, after.offset) : cut(container.offset + 1, endOf(container) - 1);
}

/** Of two members with one key, the last counts, as it does for `JSON.parse`. */
function nodeAt(text: string, path: JsonPath): Node {
  let node = parseTree(text);
  for (const part of path) {
    node =
      typeof part === "number"
        ? node?.children?.[part]
        : node?.children?.findLast(({ children }) => children?.[0]?.value === part)?.children?.[1];
  }
  if (!node) throw new Error(`The JSON text has nothing at ${path.join(".")}`);
  return node;
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1, offset))?.[0] ?? "";
}

function endOf({ offset, length }: Node): number {
  return offset + length;
}

function splice(text: string, start: number, end: number, inserted: string): string {
  return text.slice(0, start) + inserted + text.slice(end);
}
