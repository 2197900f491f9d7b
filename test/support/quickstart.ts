import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { REPOSITORY } from "./project.js";

const MARK = "--- next command ---";
const linesOf = (text) => text.replaceAll(/\b[\da-f]{12}\b/g, "RUN").split("\n");

/** Types the commands of docs/quickstart.md into one shell. Each must print the lines that the page shows, in their order. */
export function followQuickstart(shell: (script: string) => string) {
  const page = readFileSync(join(REPOSITORY, "docs/quickstart.md"), "utf8");
  const steps = [...page.matchAll(/^```console\n(.*?)^```/gms)]
    .flatMap(([, block]) => block.split(/^\$ /m).slice(1))
    .map((step) => step.trimEnd().split("\n"));
  expect(steps.length).toBeGreaterThan(10);
  const script = steps.map(([command]) => `{ ${command}; } 2>&1 || exit\necho '${MARK}'`).join("\n");
  const outputs = shell(script).split(MARK);
  for (const [at, [command, ...lines]] of steps.entries()) {
    const shown = linesOf(lines.join("\n")).filter(Boolean);
    const printed = linesOf(outputs[at]).filter((line) => shown.includes(line));
    expect(printed, `${command} printed:${outputs[at]}`).toEqual(shown);
  }
}
