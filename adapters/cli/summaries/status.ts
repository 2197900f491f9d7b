import { shellQuote } from "../../../journal/base/shell-quote.js";
import { escapeLine, type Paint } from "../../../journal/base/text.js";
import { counted } from "../../../journal/base/units.js";
import type { ProjectStatus, PromptStatus } from "../../library/runs/status.js";
import { moreLine } from "./capped.js";
import { shortId } from "./prompt.js";
import { ago, lineCounts, promptLines } from "./status-prompt.js";

const NAMED_PATHS = 10;
const SHOWN_LOSSES = 10;

/** Such as `1 loss, 3 prompts, 5 files +20 -3, 1 denied`. What is undone does not count. */
export function shortStatus({ prompts, losses, more }: ProjectStatus, paint: Paint): string {
  const standing = prompts.filter(({ undone }) => undone !== "all");
  if (standing.length + losses.length === 0 && !more) return "nothing to review";
  const changes = standing.flatMap((prompt) => prompt.changes).filter(({ undone }) => !undone);
  const files = (decision?: string): number =>
    new Set(changes.filter((change) => !decision || change.decision === decision).map(({ path }) => path))
      .size;
  return [
    losses.length > 0 && paint("red", counted(losses.length, "loss", "losses")),
    more ? `${standing.length}+ prompts` : counted(standing.length, "prompt"),
    files() > 0 && `${counted(files(), "file")} ${lineCounts(changes, paint)}`.trimEnd(),
    files("deny") > 0 && paint("red", `${files("deny")} denied`),
    files("review") > 0 && paint("yellow", `${files("review")} for review`),
  ]
    .filter(Boolean)
    .join(", ");
}

export function statusLines(status: ProjectStatus, paint: Paint, flags: string): string[] {
  const { prompts, more, accepted_at, recorded, warnings } = status;
  const remarks = warnings.map((warning) => paint("yellow", escapeLine(warning)));
  if (!recorded) return ['No runs yet. "agentdiff init" sets up recording for your agent.', ...remarks];
  if (prompts.length === 0) {
    const since = accepted_at ? ` since you accepted, ${ago(accepted_at)}` : "";
    return [`Nothing to review${since}.`, ...remarks];
  }
  const commands = nextCommands(status);
  const width = Math.max(...commands.map(([aim]) => aim.length)) + 1;
  return [
    `${accepted_at ? `Since you accepted, ${ago(accepted_at)}` : "So far"}: ${shortStatus(status, paint)}`,
    ...lossLines(status, paint, flags),
    ...prompts.flatMap((prompt) => ["", ...promptLines(prompt, paint)]),
    ...(more ? ["", paint("dim", "There are earlier prompts too. Raise --limit to list them.")] : []),
    ...(remarks.length > 0 ? ["", ...remarks] : []),
    "",
    ...commands.map(
      ([aim, command]) => `${`${aim}:`.padEnd(width)} ${paint("cyan", `agentdiff ${command}${flags}`)}`,
    ),
  ];
}

/** The losses that one command brings back stand together, above it. */
function lossLines({ losses }: ProjectStatus, paint: Paint, flags: string): string[] {
  const shown = losses.toSorted((a, b) => Number(a.undoable) - Number(b.undoable)).slice(0, SHOWN_LOSSES);
  const lines = shown.flatMap(({ subject, what, prompt, undoable, how }, at) => {
    const remedy = undoable
      ? `To bring it back: ${paint("cyan", escapeLine(how) + flags)}`
      : `${paint("red", "Cannot be undone here:")} ${escapeLine(how)}`;
    const line = `  ${escapeLine(`${subject}: ${what}`)} ${paint("dim", `(prompt ${prompt})`)}`;
    return shown[at + 1]?.how === how ? [line] : [line, `    ${remedy}`];
  });
  const rest = losses.length > shown.length ? [moreLine(losses.length - shown.length, "--json lists")] : [];
  return losses.length > 0 ? ["", paint("red", "Lost:"), ...lines, ...rest] : [];
}

/** Each names prompts, and so can never take the user's own edits along. */
function nextCommands({ prompts }: ProjectStatus): [aim: string, command: string][] {
  const newest = prompts.find(({ undone }) => undone !== "all");
  const deniedIn = ({ changes }: PromptStatus): string[] =>
    changes.flatMap(({ decision, undone, reversible, path }) =>
      decision === "deny" && !undone && reversible ? path : [],
    );
  const harmful = prompts.find((prompt) => deniedIn(prompt).length > 0);
  const select = ({ run_id, prompt }: PromptStatus): string => `${shortId(run_id)} --prompt ${prompt}`;
  const paths = (harmful ? deniedIn(harmful) : []).slice(0, NAMED_PATHS).flatMap((path) => ["--path", path]);
  const commands: ([string, string] | undefined | false)[] = [
    harmful && ["Undo what was denied", `rollback ${select(harmful)} ${shellQuote(paths)}`],
    newest && newest.changes.length > 0 && [`See prompt ${newest.prompt}`, `diff ${select(newest)}`],
    newest && ["Undo the newest", "undo"],
    prompts[0]?.undone === "all" && ["Bring back the undone", "redo"],
    ["Mark all as seen", "accept"],
  ];
  return commands.filter((command) => Array.isArray(command));
}
