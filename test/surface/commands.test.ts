// A line that leaves the snapshot breaks someone's script. To accept an addition: npm run snapshots.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { EXIT } from "../../adapters/cli/exit.js";
import { buildProgram } from "../../adapters/cli/program.js";
import { groupBy } from "../../journal/base/groups.js";
import { REPOSITORY } from "../support/project.js";

const MANUAL = join(REPOSITORY, "docs/commands.md");
const MARKER = '<!-- The rest is generated from the command definitions by "npm run snapshots". -->\n';
const [introduction] = readFileSync(MANUAL, "utf8").split(MARKER);

function leavesOf(command) {
  const below = command.createHelp().visibleCommands(command);
  return below.length === 0 ? [command] : below.filter((sub) => sub.name() !== "help").flatMap(leavesOf);
}

const commands = leavesOf(await buildProgram());
const pathOf = (command) => (command.parent ? `${pathOf(command.parent)} ${command.name()}` : command.name());
const isCommon = (option) => option.helpGroupHeading === "Common options:";

function termOf(argument) {
  const name = argument.name() + (argument.variadic ? "..." : "");
  return argument.required ? `<${name}>` : `[${name}]`;
}

function traitsOf({ mandatory, argChoices, defaultValue }, quote = String) {
  return [
    ...(mandatory ? ["required"] : []),
    ...(argChoices ? [`one of ${argChoices.map((choice) => quote(choice)).join(", ")}`] : []),
    ...(defaultValue === undefined ? [] : [`default ${quote(defaultValue)}`]),
  ];
}

test("every command takes the arguments and flags that it did", async () => {
  const line = (term, slot) => `  ${[term, ...traitsOf(slot)].join("; ")}\n`;
  const blocks = commands.map((command) => {
    const operands = command.registeredArguments.map((argument) => line(termOf(argument), argument));
    const flags = command.options.map((option) => line(option.flags, option));
    return `${pathOf(command)}\n${[...operands, ...flags.sort()].join("")}`;
  });
  await expect(blocks.sort().join("\n")).toMatchFileSnapshot("snapshots/commands.txt");
});

const code = (text) => `\`${text}\``;
const topOf = (command) => (command.parent.parent ? topOf(command.parent) : command);
const nameOf = (command) => pathOf(command).replace("agentdiff ", "");

function itemOf(term, slot) {
  const meaning = [slot.description.replaceAll(/[*<]/g, "\\$&"), ...traitsOf(slot, code)].join("; ");
  return `- ${code(term)}: ${meaning}`;
}

const flagsOf = (command) => command.options.filter((flag) => !isCommon(flag) && !flag.hidden);

/** The first command that has this very flag, which alone explains it. */
function ownerOf(flag) {
  const isSame = (other) => itemOf(other.flags, other) === itemOf(flag.flags, flag);
  return commands.find((command) => flagsOf(command).some(isSame));
}

function entryOf(command) {
  const operands = command.registeredArguments.filter(
    (slot) => slot.description && slot.defaultValue !== "latest",
  );
  const byOwner = groupBy(flagsOf(command), ownerOf);
  const items = [
    ...operands.map((slot) => itemOf(termOf(slot), slot)),
    ...(byOwner.get(command) ?? []).map((flag) => itemOf(flag.flags, flag)),
    ...[...byOwner]
      .filter(([owner]) => owner !== command)
      .map(
        ([owner, flags]) =>
          `- ${flags.map(({ long }) => code(long)).join(", ")}: as for ${code(nameOf(owner))}`,
      ),
  ];
  const usage = `${nameOf(command)} ${command.usage().replace("[options]", "").trim()}`.trim();
  const summary = command.description().replace(/^./, (first) => first.toUpperCase());
  return [`**${code(usage)}** ${summary.replace(/\.?$/, ".")}`, items.join("\n")]
    .filter(Boolean)
    .join("\n\n");
}

test("the help lists the everyday commands first, and every command under a task", () => {
  const help = commands[0].parent.helpInformation();
  expect(help).toMatch(/\nEveryday:\n {2}init .*\n(.+\n)* {2}status (.+\n)+ {2}undo /);
  expect(help.match(/^\S.*:$/gm).slice(0, 2)).toEqual(["Options:", "Everyday:"]);
  expect(help).not.toContain("Commands:");
});

test("docs/commands.md is current", async () => {
  const sections = [...groupBy(commands, (command) => topOf(command).helpGroup())].flatMap(
    ([heading, group]) => [`## ${heading.replace(":", "")}`, ...group.map(entryOf)],
  );
  await expect(`${introduction}${MARKER}\n${sections.join("\n\n")}\n`).toMatchFileSnapshot(MANUAL);
  for (const code of Object.values(EXIT)) expect(introduction).toContain(`\n| ${code} |`);
  for (const { flags } of commands[0].options.filter(isCommon))
    expect(introduction).toContain(`\`${flags}\``);
});
