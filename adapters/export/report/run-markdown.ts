import { shorten } from "../../../journal/base/text.js";
import { faultsOf } from "../../../journal/maintenance/verify.js";
import { worstFirst } from "../../../journal/policy/judge.js";
import type { RunResult } from "../../../journal/run/result.js";
import { findingsOf, remarksOn } from "../../../projections/report/findings.js";
import { headlineOf } from "../../../projections/report/headline.js";
import { describeUsage } from "../../../projections/report/usage.js";
import type { Inspection } from "../../library/runs/inspect.js";
import { codeBlock, codeSpan, fitComment, table } from "./markdown.js";

const WIDTH = 240;

/** A run's verdicts, for a pull request or a job summary. */
export function runMarkdown({ result, metadata: { task }, integrity }: Inspection): string[] {
  const { title, reasons } = headlineOf(result);
  const { score, level, components } = result.blast_radius;
  const usage = describeUsage(result);
  const lists = [
    { title: "This record is damaged", items: faultsOf(integrity) },
    { title: "Error", items: result.execution_error === null ? [] : [result.execution_error] },
    ...findingsOf(result),
  ].filter(({ items }) => items.length > 0);
  return fitComment(64, (most) => [
    `## agentdiff: ${title}`,
    "",
    `- Result: ${reasons.join(", ")}`,
    ...(task ? [`- Task: ${code(task)}`] : []),
    `- Run: ${code(result.run_id)}`,
    ...(usage ? [`- Tokens: ${code(usage)}`] : []),
    `- Blast radius: **${score}/100** (${level})`,
    ...components.slice(0, most).map(({ points, detail }) => `  - +${points} ${code(detail)}`),
    ...changeLines(result, most),
    ...lists.flatMap(({ title: heading, items }) => [
      "",
      `### ${heading}`,
      "",
      ...codeBlock(items.slice(0, most).map((item) => shorten(item, WIDTH))),
      ...remainder(items.length - most),
    ]),
  ]);
}

function changeLines({ changes, kind }: RunResult, most: number): string[] {
  const rows = worstFirst(changes)
    .slice(0, most)
    .map((change) => [
      change.decision === "allow" ? "allow" : `**${change.decision}**`,
      change.change_type,
      code(change.path),
      code(change.policy_decision.rule),
      remarksOn(change, kind).map(code).join(" "),
    ]);
  return rows.length === 0
    ? []
    : [
        "",
        "### Changes",
        "",
        ...table(["Verdict", "Change", "Path", "Rule", "Remarks"], rows),
        ...remainder(changes.length - most),
      ];
}

function code(text: string): string {
  return codeSpan(shorten(text, WIDTH));
}

function remainder(count: number): string[] {
  return count > 0 ? ["", `And ${count} more, which \`agentdiff inspect\` lists.`] : [];
}
