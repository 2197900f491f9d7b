import { hash } from "node:crypto";
import { isAbsolute, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { escapeLine } from "../../../journal/base/text.js";
import { PRODUCT_VERSION } from "../../../journal/base/version.js";

export type SarifLevel = "error" | "warning" | "note";

/** Code scanning refuses a run with more results. */
const MOST_RESULTS = 25_000;

/** Tags for rules. The mapping is a heuristic, and no claim to cover an item. */
export const OWASP = {
  excessiveAgency: "OWASP LLM06 Excessive Agency",
  toolMisuse: "OWASP ASI02 Tool Misuse",
  codeExecution: "OWASP ASI05 Unexpected Code Execution",
} as const;

export interface SarifRule {
  id: string;
  description: string;
  level: SarifLevel;
  tags?: readonly string[];
}

export interface SarifFinding {
  rule: SarifRule;
  /** Plain text. It may hold recorded text as it stands. */
  message: string;
  /** A file path, best relative to the repository. */
  path: string;
  /** Names the finding from one report to the next. Without it, the message does. */
  identity?: string;
  properties?: Record<string, unknown>;
}

export interface SarifReport {
  tool: string;
  rules: readonly SarifRule[];
  findings: readonly SarifFinding[];
  /** What the tool could not read or check. */
  warnings?: readonly string[];
}

/** A SARIF 2.1.0 log with one run. */
export function sarifLog({ tool, rules, findings, warnings = [] }: SarifReport): object {
  const excess = findings.length - MOST_RESULTS;
  const kept =
    excess > 0 ? findings.toSorted((a, b) => rankOf(a) - rankOf(b)).slice(0, MOST_RESULTS) : findings;
  const notifications = [...warnings, ...(excess > 0 ? [`${excess} more results are left out`] : [])].map(
    (warning) => ({ level: "warning", message: messageOf(warning) }),
  );
  const seen = new Map<string, number>();
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [
      {
        tool: {
          driver: {
            name: tool,
            version: PRODUCT_VERSION,
            rules: rules.map((rule) => describeRule(tool, rule)),
          },
        },
        invocations: [{ executionSuccessful: true, toolExecutionNotifications: notifications }],
        results: kept.map((finding) => resultOf(finding, rules.indexOf(finding.rule), seen)),
      },
    ],
  };
}

function rankOf({ rule }: SarifFinding): number {
  return ["error", "warning", "note"].indexOf(rule.level);
}

function describeRule(tool: string, { id, description, level, tags = [] }: SarifRule): object {
  return {
    id,
    shortDescription: { text: description },
    fullDescription: { text: description },
    help: {
      text: `${description} Run ${tool === "rundiff" ? "rundiff" : "agentdiff inspect"} without --sarif to see it in context.`,
    },
    defaultConfiguration: { level },
    properties: { tags },
  };
}

function resultOf(
  { rule, message, path, identity = message, properties }: SarifFinding,
  ruleIndex: number,
  seen: Map<string, number>,
): object {
  const fingerprint = hash("sha256", `${rule.id}\0${path}\0${identity}`);
  const occurrence = (seen.get(fingerprint) ?? 0) + 1;
  seen.set(fingerprint, occurrence);
  return {
    ruleId: rule.id,
    ruleIndex,
    level: rule.level,
    message: messageOf(message),
    // Code scanning shows a result only if it has a line.
    locations: [{ physicalLocation: { artifactLocation: { uri: uriOf(path) }, region: { startLine: 1 } } }],
    // GitHub reads only the second. Left to itself it would hash the line, which all findings in a file share.
    partialFingerprints: {
      "finding/v1": fingerprint,
      primaryLocationLineHash: `${fingerprint.slice(0, 16)}:${occurrence}`,
    },
    properties,
  };
}

/** Even in plain text, SARIF reads `{0}` as a placeholder and `[text](target)` as a link. */
function messageOf(text: string): { text: string } {
  const line = escapeLine(text).replace(/[{}]/g, "$&$&");
  return { text: line.includes("](") ? line.replace(/[\\[\]]/g, "\\$&") : line };
}

function uriOf(path: string): string {
  const wellFormed = path.toWellFormed();
  if (isAbsolute(path)) return pathToFileURL(wellFormed).href;
  return wellFormed.split(sep).map(encodeURIComponent).join("/");
}
