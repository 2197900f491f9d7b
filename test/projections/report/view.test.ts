import fc from "fast-check";
import { expect, test } from "vitest";
import { foldRun } from "../../../journal/run/run.js";
import { maskKnown, secretsIn } from "../../../journal/secrets/known-secrets.js";
import { diffMaker, diffOf } from "../../../projections/report/diffs.js";
import { entriesOf } from "../../../projections/report/entries.js";
import { excerptOf, formatArgs } from "../../../projections/report/excerpt.js";
import { searchFiles } from "../../../projections/report/file-search.js";
import { sideBySide } from "../../../projections/report/side-by-side.js";
import { treeOf } from "../../../projections/report/tree.js";
import { alignSides, compareSides } from "../../../projections/rundiff/rundiff.js";

const file = (hash, mode = 0o644) => ({ kind: "file", hash, mode, size: 1, stored: true });
const patch = (lines, start = 1) => ({
  path: "a",
  before: file("1"),
  after: file("2", 0o755),
  keys: [],
  hunks: [{ id: "h", oldStart: start, newStart: start, lines }],
});
const request = (tool, call_id) => ({
  type: "tool.requested",
  data: { call_id, tool, args: { text: "{}" } },
});

test("the names on the way to each leaf of the tree spell its path, and a folder has its worst verdict", () => {
  const path = fc
    .array(fc.constantFrom("a", "ab", "b", ""), { minLength: 1, maxLength: 12 })
    .map((parts) => parts.join("/"));
  const leaves = fc.uniqueArray(fc.record({ path, decision: fc.constantFrom("allow", "review", "deny") }), {
    selector: (leaf) => leaf.path,
    maxLength: 30,
  });
  const walk = (nodes, prefix) =>
    nodes.flatMap((node) => {
      if (node.file) return { path: prefix + node.name, decision: node.decision };
      const below = walk(node.children, prefix + node.name);
      expect([node.files, node.decision]).toEqual([
        below.length,
        ["deny", "review", "allow"].find((action) => below.some(({ decision }) => decision === action)),
      ]);
      return below;
    });
  const sorted = (files) => files.map((leaf) => `${leaf.path} ${leaf.decision}`).sort();
  fc.assert(
    fc.property(leaves, (files) => {
      expect(sorted(walk(treeOf(files), ""))).toEqual(sorted(files));
    }),
    { seed: 8 },
  );
});

test("diff lines are numbered on both sides", () => {
  const diff = diffOf([patch([" a", "-b", "+c", "+d", " e", "\\ No newline at end of file"], 7)]);
  expect(diff.lines.map((line) => [line.kind, line.old, line.new].join(" ").trim())).toEqual([
    "hunk",
    "same 7 7",
    "removed 8",
    "added  8",
    "added  9",
    "same 9 10",
    "remark",
  ]);
  expect(diff).toMatchObject({ added: 2, removed: 1, notes: ["mode 644 became 755"] });
});

const texts = ({ lines }, kind) => lines.filter((line) => line.kind === kind).map(({ text }) => text);
const numbers = (count, line) => Array.from({ length: count }, (_, at) => line(at));

test("a diff that is cut keeps both sides of a rewrite, and a real change among indented lines", () => {
  const rewrite = diffOf(
    [patch([...numbers(600, (at) => `-old ${at}`), ...numbers(600, (at) => `+new ${at}`)])],
    101,
  );
  expect(rewrite).toMatchObject({ added: 600, removed: 600, cutLines: 1100 });
  expect([texts(rewrite, "removed").length, texts(rewrite, "added").length]).toEqual([50, 50]);
  expect(texts(rewrite, "remark")).toEqual(Array(2).fill("550 changed lines left out"));
  const indented = [...numbers(600, (at) => `-line ${at}`), ...numbers(600, (at) => `+  line ${at}`)];
  expect(texts(diffOf([patch(indented.with(1150, "+  evil()"))], 20), "added")).toContain("  evil()");
});

test("a long line keeps each place at which it changed", () => {
  const line = (one, two) => ["a ".repeat(400), one, " b".repeat(900), ` ${two}`, " c".repeat(400)].join("");
  const [, old, current] = diffOf([patch([`-${line("ONE", "TWO")}`, `+${line("uno", "dos")}`])]).lines;
  expect(old).toMatchObject({ text: expect.stringMatching(/ONE.*\[…\].*TWO/), skipped: 740, cut: 740 });
  expect(current.text).toMatch(/uno.*\[…\].*dos/);
  expect(diffOf([patch([`+${"x".repeat(600)}`])]).lines[1]).toMatchObject({ cut: 100 });
});

test("on a full page the last file still shows all its changed lines, and the page stays bounded", () => {
  const next = diffMaker(500);
  const huge = [patch(numbers(3000, (at) => `+${at}`))];
  const scattered = [
    patch(numbers(14, (at) => [" a", " b", " c", `-${at}`, `+${at}!`, " d", " e", " f"]).flat()),
  ];
  const diffs = numbers(500, (at) => next(at < 30 ? huge : scattered));
  expect(texts(diffs[499], "added")).toHaveLength(14);
  expect(diffs.reduce((sum, { lines }) => sum + lines.length, 0)).toBeLessThan(41_000);
});

test("a diff says why lines that look alike differ", () => {
  expect(diffOf([patch(["-a", "-b", "+a\r", "+b\r"])]).notes).toContain("line ends LF became CRLF");
  expect(diffOf([patch(["-k=[REDACTED]", "+k=[REDACTED]"])]).notes).toContain("only masked secrets differ");
});

test("a search puts the file of that name before those that mention it", () => {
  const files = ["app/main.ts", "auth/index.ts", "lib/oauth.ts", "lib/auth.ts", "other.ts"].map((path) => ({
    paths: [path],
  }));
  const found = searchFiles(files, " Auth", ({ paths }) =>
    paths[0] === "app/main.ts" ? 'import "./auth"' : "",
  );
  expect(found.flatMap(({ paths }) => paths)).toEqual([
    "lib/auth.ts",
    "lib/oauth.ts",
    "auth/index.ts",
    "app/main.ts",
  ]);
});

test("an excerpt keeps both ends, and arguments keep their digits", () => {
  expect(excerptOf("abcdef😀".repeat(3), 8)).toEqual({ head: "abcdef", cut: 16, tail: "😀" });
  expect(formatArgs('{"path":"a","content":"x\\ny"}')).toBe("path: a\ncontent:\nx\ny");
  expect(formatArgs('{"id":9007199254740993}')).toBe('{"id":9007199254740993}');
});

test("a timeline that is cut keeps a refused call from its very end", () => {
  const decision = { action: "deny", phase: "preflight", subject: "curl" };
  const events = [
    { type: "run.started", data: { kind: "session" } },
    ...Array.from({ length: 3010 }, (_, index) => request("read", `c${index}`)),
    { type: "verdict.reached", data: { decision, enforced: true, call_id: "c3009" } },
    { type: "tool.returned", data: { call_id: "c3009", status: "denied", result: { text: "no" } } },
  ];
  const { entries, cut } = entriesOf(foldRun(events), events);
  expect(cut).toBe(10);
  expect(entries.at(-1)).toMatchObject({ step: 3010, verdicts: ["deny"], result: { head: "no" } });
});

test("side by side, every call appears once, in the candidate's order, and every difference is marked", () => {
  const tools = fc.array(fc.constantFrom("a", "b", "c", "d"), { maxLength: 12 });
  const side = (names) => ({
    source: "s",
    format: "generic",
    warnings: [],
    events: names.map((tool, index) => request(tool, `c${index}`)),
  });
  fc.assert(
    fc.property(tools, tools, (before, after) => {
      const diff = compareSides(side(before), side(after));
      const { rows } = sideBySide(diff, alignSides(side(before), side(after)));
      expect(rows.flatMap(({ candidate }) => candidate?.tool ?? [])).toEqual(after);
      expect(rows.flatMap(({ baseline }) => baseline?.step ?? []).sort((a, b) => a - b)).toEqual(
        before.map((_, index) => index + 1),
      );
      expect(rows.flatMap(({ marks }) => marks)).toHaveLength(
        diff.added.length + diff.removed.length + diff.reordered.length,
      );
    }),
    { seed: 8, numRuns: 50 },
  );
});

test("known secrets are masked in prose and in JSON, which stays valid", () => {
  const secrets = secretsIn(["TOKEN=x7Kq92mZab\nCOLOUR=mauve\n"]);
  const text = 'it is\nx7Kq92mZab. "x7Kq92mZab"\nCOLOUR=red mauve\nCOLOUR=mauve';
  const masked = 'it is\n[REDACTED]. "[REDACTED]"\nCOLOUR=red mauve\nCOLOUR=[REDACTED]';
  expect(maskKnown(secrets, text)).toBe(masked);
  expect(JSON.parse(maskKnown(secrets, JSON.stringify(text)))).toBe(masked);
});
