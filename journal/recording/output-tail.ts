import { stripVTControlCharacters } from "node:util";
import type { ProcessEnd } from "../events/process.js";
import { gateOf } from "../run/masking-gate.js";
import { redactText } from "../secrets/redact.js";
import type { Recorder } from "./recorder.js";

const LONGEST_PER_STREAM = 2000;

/** How a command ended, with the end of its output if it failed. It is masked before it is cut, so no cut hides a secret. */
export function withOutputTail(recorder: Recorder, ended: ProcessEnd, tails: readonly string[]): ProcessEnd {
  if (ended.returncode === 0 && !ended.timed_out) return ended;
  using store = recorder.store;
  const text = tails
    .map((tail) => stripVTControlCharacters(tail).replace(/\r\n?/g, "\n").trim())
    .filter((tail) => tail !== "" && !tail.includes("\0"))
    .map((tail) => redactText(gateOf(store).text(tail, recorder.id)))
    .map((tail) =>
      tail.length > LONGEST_PER_STREAM ? tail.slice(-LONGEST_PER_STREAM).replace(/^\S*\s*/, "") : tail,
    )
    .join("\n");
  return text === "" ? ended : { ...ended, output: { text } };
}
