// Usage: node test/bench/secrets.mjs [--tree DIR] [--findings REPORT]. How much redaction finds, and how much else it alters.
// REPORT is what `gitleaks dir FOLDER --report-path REPORT` wrote.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { redactJsonText, redactText } from "../../dist/journal/secrets/redact.js";
import { leaks, secretForms } from "../support/secret-forms.mjs";
import { check, figure, MEGABYTE, note } from "./measure.mjs";

const { values } = parseArgs({ options: { tree: { type: "string" }, findings: { type: "string" } } });
const percent = (items, holds) => (100 * items.filter(holds).length) / items.length;

const forms = Array.from({ length: 10 }, (_, seed) => secretForms("held-out", seed)).flat();
const isMasked = ({ text, secret }) =>
  !leaks(redactText(text), secret) && !leaks(redactJsonText(JSON.stringify({ command: text })), secret);
check(
  "held-out secrets masked, %",
  percent(forms, isMasked),
  { atLeast: 95 },
  `${forms.length / 10} forms, 10 values each`,
);

const cpuTime = (text) => {
  const start = process.cpuUsage();
  redactText(text);
  return process.cpuUsage(start).user;
};
const growths = ["curl $(", "mysql '", "password: a\n", "name: key value=", "://a:"].map((unit) => {
  const [short, long] = [100_000, 800_000].map((length) => cpuTime(unit.repeat(length / unit.length)));
  return long / short;
});
check("time for 8 times the hostile text", Math.max(...growths), { atMost: 16 });

if (values.tree) {
  const entries = readdirSync(values.tree, { recursive: true, withFileTypes: true });
  const tally = { files: 0, altered: 0, bytes: 0, microseconds: 0 };
  for (const { parentPath, name } of entries.filter((entry) => entry.isFile())) {
    const bytes = readFileSync(join(parentPath, name));
    if (bytes.includes(0)) continue;
    const [text, start] = [bytes.toString(), process.cpuUsage()];
    if (redactText(text) !== text) tally.altered++;
    tally.microseconds += process.cpuUsage(start).user;
    tally.files++;
    tally.bytes += bytes.length;
  }
  const { files, altered, bytes, microseconds } = tally;
  check("text files altered, %", (100 * altered) / files, { atMost: 0.2 }, `${altered} of ${files}`);
  note("speed", `${figure(bytes / MEGABYTE / (microseconds / 1e6))} MB per CPU second`);
}

if (values.findings) {
  const findings = JSON.parse(readFileSync(values.findings, "utf8"));
  const missed = findings.filter(({ File, Secret }) =>
    redactText(readFileSync(File, "utf8")).includes(Secret),
  );
  note("gitleaks findings masked", `${findings.length - missed.length} of ${findings.length}`);
  note("rules with a miss", [...new Set(missed.map(({ RuleID }) => RuleID))].join(", "));
}
