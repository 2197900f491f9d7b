import type { Verification } from "../../history/verify.js";
import { escapeLine, type Paint } from "../terminal.js";

export function integrityLines(
  { ok, pruned, issues }: Verification,
  paint: Paint,
  label = "Capsule",
): string[] {
  return [
    `${label} integrity: ${paint(ok ? "green" : "red", String(ok))}`,
    ...issues.map(({ path, reason }) => escapeLine(`  ${path}: ${reason}`)),
    ...(pruned ? ["Content: pruned by store gc; the events are whole"] : []),
  ];
}
