// A line that leaves the snapshot breaks someone's script. To accept an addition: npm run snapshots.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { EXIT } from "../../adapters/cli/exit.js";
import { buildProgram } from "../../adapters/cli/program.js";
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

function sectionOf(command) {
  const code = (text) => `\`${text}\``;
  const row = (term, slot) => {
    const meaning = [slot.description.replaceAll(/[*<]/g, "\\$&"), ...traitsOf(slot, code)].join("; ");
    return `| ${[code(term), meaning].map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  };
  const rows = [
    ...command.registeredArguments.flatMap((slot) => (slot.description ? row(termOf(slot), slot) : [])),
    ...command.options.flatMap((slot) => (isCommon(slot) || slot.hidden ? [] : row(slot.flags, slot))),
  ];
  let help = "";
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  const example = /^Examples?:\n((?: {2}.*\n?)+)/m.exec(help)?.[1].replaceAll(/^ {2}/gm, "").trim();
  const summary = command.description().replace(/^./, (first) => first.toUpperCase());
  return [
    `### ${pathOf(command)}`,
    `${code(`${pathOf(command)} ${command.usage()}`)}`,
    summary.replace(/\.?$/, "."),
    rows.length > 0 && ["| Argument or flag | Meaning |", "|---|---|", ...rows].join("\n"),
    example && `\`\`\`sh\n${example}\n\`\`\``,
  ]
    .filter(Boolean)
    .join("\n\n");
}

test("docs/commands.md is current", async () => {
  await expect(`${introduction}${MARKER}\n${commands.map(sectionOf).join("\n\n")}\n`).toMatchFileSnapshot(
    MANUAL,
  );
  for (const code of Object.values(EXIT)) expect(introduction).toContain(`\n| ${code} |`);
  for (const { flags } of commands[0].options.filter(isCommon))
    expect(introduction).toContain(`\`${flags}\``);
});
