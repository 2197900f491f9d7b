import type { Advice } from "../../../cortex/advice.js";
import type { Hit } from "../../../cortex/retrieval/search.js";
import { escapeLine, type Paint, type Style, shorten } from "../../../journal/base/text.js";
import { listAtMost } from "../../../journal/base/units.js";
import type { Card } from "../../../projections/memory/card.js";
import type { MemoryStats } from "../../library/memory/stats.js";
import type { SkillListing } from "../../library/skills/skills.js";
import { ACTION_STYLES, statusStyle } from "./run.js";

const LABEL_STYLES: Record<Card["label"], Style> = { clean: "green", warning: "yellow", reported: "magenta" };
const PATHS_SHOWN = 5;

export function hitLines(hits: readonly Hit[], paint: Paint): string[] {
  if (hits.length === 0) return ["No relevant memory."];
  return hits.flatMap(({ card, prompt, prompt_text, score, reasons }, at) => {
    const { run_id, label, cautions, task, command, changes } = card;
    const paths = listAtMost(changes, PATHS_SHOWN, ({ path, decision }) =>
      decision === "allow"
        ? escapeLine(path)
        : `${escapeLine(path)} (${paint(ACTION_STYLES[decision], decision)})`,
    );
    const labelText = paint(
      LABEL_STYLES[label],
      cautions.length > 0 ? `${label}: ${cautions.join("; ")}` : label,
    );
    return [
      ...(at > 0 ? [""] : []),
      `${paint("bold", run_id)}  ${score.toFixed(2)}  ${labelText}`,
      `  Task:  ${escapeLine(shorten(task ?? command ?? "none", 160))}`,
      ...(prompt && prompt > 1
        ? [`  Prompt ${prompt}: ${escapeLine(shorten(prompt_text ?? "expired", 160))}`]
        : []),
      ...(changes.length > 0 ? [`  Paths: ${paths}`] : []),
      `  Why:   ${escapeLine(reasons.join("; "))}`,
    ];
  });
}

export function statsLines(stats: MemoryStats, paint: Paint): string[] {
  const { cards, clean, warning, reported, fragile_paths } = stats;
  const tally = (counts: Record<string, number>, link = " "): string =>
    Object.entries(counts)
      .flatMap(([name, count]) => (count > 0 ? `${count}${link}${escapeLine(name)}` : []))
      .join(", ") || "none";
  return [
    `Cards:       ${cards}${cards > 0 ? ` (${tally({ clean, warning, reported })})` : ""}`,
    `Outcomes:    ${tally(stats.outcomes)}`,
    `Rolled back: ${stats.rolled_back}`,
    `Left out:    ${stats.left_out}`,
    `Embeddings:  ${tally(stats.embeddings, " by ")}`,
    ...(fragile_paths.length > 0 ? [paint("bold", "Fragile paths:")] : []),
    ...fragile_paths.map(
      ({ path, denied, rolled_back, conflict }) =>
        `  ${escapeLine(path)}  ${tally({ denied, "rolled back": rolled_back, "in conflict": conflict })}`,
    ),
  ];
}

export function skillLines(skills: readonly SkillListing[], paint: Paint): string[] {
  if (skills.length === 0) return ['No skills yet. Make one with "agentdiff cortex skill generate RUN".'];
  return skills.flatMap(({ name, status, run_id, path, reason }) => [
    `${paint("bold", escapeLine(name))}  ${paint(status === "verified" ? "green" : "yellow", status)}  from run ${escapeLine(run_id)}`,
    ...[path, ...(reason === null ? [] : [reason])].map((line) => `  ${escapeLine(line)}`),
  ]);
}

export function adviceLines(advice: Advice, paint: Paint, flags = ""): string[] {
  const { run_id, status, collateral, rollback_command, next_steps } = advice;
  const command = (text: string): string => `  ${paint("cyan", text + flags)}`;
  return [
    `Run ${run_id}: ${paint(statusStyle(status), status)}`,
    collateral.length > 0
      ? paint("bold", "Collateral:")
      : "No collateral: no recorded change is outside the policy.",
    ...collateral.flatMap(({ decision, change_type, path, rule, reason, state, obstacle }) => [
      `  ${paint(ACTION_STYLES[decision], decision.padEnd(6))} ${change_type.padEnd(8)} ${escapeLine(path)}  (${state})`,
      paint("dim", escapeLine(`         ${rule}: ${reason}${obstacle === null ? "" : `; ${obstacle}`}`)),
    ]),
    ...(rollback_command === null
      ? []
      : ["", "To undo it and keep the allowed changes:", command(rollback_command)]),
    ...(next_steps.length > 0 ? ["", "Also:"] : []),
    ...next_steps.map((step) => `${command(step.command)}  # ${step.why}`),
    "",
    "Nothing was executed.",
  ];
}
