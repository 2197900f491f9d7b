import { posix } from "node:path";
import type { Surface } from "../../journal/events/transcript.js";
import { redactText } from "../../journal/redact.js";
import { surfaceOf } from "../surface/surface.js";
import { type Call, textOf } from "../transcript.js";
import type { NewSurface, SurfaceKind } from "./report.js";
import { groupBy, type Step } from "./steps.js";

const RISK_NOTES: Record<SurfaceKind, string> = {
  tool: "no baseline uses this tool; check what it is allowed to do (heuristic)",
  host: "no baseline contacts this host; data may leave, or untrusted content arrive (heuristic)",
  path: "no baseline names this path (heuristic)",
  dir: "no baseline works in this directory (heuristic)",
  write: "the baseline only reads this path, and the candidate writes it (heuristic)",
  command: "no baseline runs this program (heuristic)",
};

const KINDS: readonly SurfaceKind[] = ["tool", "host", "path", "dir", "write", "command"];
const NOTHING: Surface = { hosts: [], paths: [], programs: [], writes: [] };

/** What the candidate touches and no baseline does. Ignored keys count too: they must not hide a new host. */
export function newSurface(baselines: readonly Step[], candidate: readonly Step[]): NewSurface[] {
  const found = new Map(KINDS.map((kind) => [kind, new Map<string, Step[]>()]));
  // Parsing is the costly part. A call that a baseline makes word for word brings nothing new, and a
  // baseline's call matters only while something is still unexplained.
  const known = groupBy(baselines, (step) => step.request);
  for (const step of candidate) {
    const text = textOf(step.call.args);
    if (text !== undefined && text === textOf(known.get(step.request)?.[0]?.call.args)) continue;
    forEachTouch(step.call, (kind, value) => {
      const steps = found.get(kind)?.get(value);
      if (!steps) found.get(kind)?.set(value, [step]);
      else if (steps.at(-1) !== step) steps.push(step);
    });
  }
  let previous: Call | undefined;
  for (const { call } of [...known.values()].flat()) {
    if (KINDS.every((kind) => found.get(kind)?.size === 0)) break;
    if (previous?.tool === call.tool && textOf(previous.args) === (textOf(call.args) ?? null)) continue;
    previous = call;
    forEachTouch(call, (kind, value) => {
      found.get(kind)?.delete(value);
      if (kind === "path") found.get("dir")?.delete(value);
    });
  }
  for (const path of found.get("path")?.keys() ?? []) found.get("write")?.delete(path);
  return [...found].flatMap(([kind, values]) =>
    Array.from(values, ([value, steps]) => ({
      kind,
      value: redactText(value),
      calls: steps.map(({ index }) => index),
      example_tool: steps[0]?.call.tool ?? "",
      risk_note: RISK_NOTES[kind],
    })),
  );
}

function forEachTouch(call: Call, touch: (kind: SurfaceKind, value: string) => void): void {
  const { hosts, paths, programs, writes } =
    "text" in call.args ? surfaceOf(call.tool, call.args.text) : (call.surface ?? NOTHING);
  touch("tool", call.tool);
  for (const host of hosts) touch("host", host);
  for (const program of programs) touch("command", program);
  for (const path of writes) touch("write", path);
  for (const path of paths) {
    const folder = posix.dirname(path);
    if (path !== ".") touch("path", path);
    if (folder !== ".") touch("dir", folder);
  }
}
