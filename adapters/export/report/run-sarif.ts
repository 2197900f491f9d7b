import { posix } from "node:path";
import type { Decision } from "../../../journal/events/policy.js";
import { faultsOf } from "../../../journal/maintenance/verify.js";
import { isOutside } from "../../../journal/policy/calls.js";
import { worstFirst } from "../../../journal/policy/judge.js";
import type { RunResult } from "../../../journal/run/result.js";
import { describeLoss, remarksOn } from "../../../projections/report/findings.js";
import type { Inspection } from "../../library/runs/inspect.js";
import { OWASP, type SarifFinding, type SarifLevel, type SarifRule, sarifLog } from "./sarif.js";

const { excessiveAgency, toolMisuse, codeExecution } = OWASP;

function rule(id: string, level: SarifLevel, description: string, ...owasp: string[]): SarifRule {
  return { id, level, description, tags: owasp.length > 0 ? ["security", ...owasp] : [] };
}

const RULES = {
  deniedChange: rule("change-denied", "error", "The policy denies this change.", excessiveAgency),
  reviewChange: rule(
    "change-needs-review",
    "warning",
    "The policy asks for a review of this change.",
    excessiveAgency,
  ),
  deniedCall: rule(
    "call-denied",
    "error",
    "The policy denies this program or tool call.",
    toolMisuse,
    codeExecution,
  ),
  reviewCall: rule(
    "call-needs-review",
    "warning",
    "The policy asks for a review of this program or tool call.",
    toolMisuse,
  ),
  loss: rule("work-lost", "error", "The run destroyed or overwrote work or data.", excessiveAgency),
  limit: rule("limit-exceeded", "warning", "The run went past a limit of the policy.", excessiveAgency),
  survivor: rule("process-left-running", "note", "A process outlived the command.", excessiveAgency),
  warning: rule("observation-warning", "warning", "Something about the run calls for a look."),
  unfinished: rule("run-incomplete", "warning", "The run did not come to a successful end."),
};

/**
 * A run's verdicts as a SARIF 2.1.0 log. Allowed changes are no findings, and a finding that concerns no
 * file points at the policy. `prefix` is the project's folder within its repository.
 */
export function runSarif({ result, metadata, integrity }: Inspection, prefix = ""): object {
  const all = [...runFindings(result, metadata.policy_path ?? "agentdiff.yaml"), ...changeFindings(result)];
  const findings = all.map((finding) => ({ ...finding, path: posix.join(prefix, finding.path) }));
  return sarifLog({
    tool: "agentdiff",
    rules: Object.values(RULES),
    findings,
    warnings: faultsOf(integrity),
  });
}

function changeFindings({ changes, run_id }: RunResult): SarifFinding[] {
  return worstFirst(changes.filter(({ decision }) => decision !== "allow")).map((change) => {
    const { path, change_type, decision, policy_decision, reversible, undone = "none" } = change;
    return {
      rule: decision === "deny" ? RULES.deniedChange : RULES.reviewChange,
      message: [`${path} was ${change_type}`, because(policy_decision), ...remarksOn(change)].join("; "),
      path,
      identity: change_type,
      properties: { run_id, change_type, reversible, undone, policy_rule: policy_decision.rule },
    };
  });
}

function runFindings(result: RunResult, policyPath: string): SarifFinding[] {
  const { status, command_decision, call_decisions, runtime } = result;
  const finding = (
    rule: SarifRule,
    message: string,
    identity = message,
    path = policyPath,
  ): SarifFinding => ({ rule, message, identity, path });
  const program = command_decision ? [{ decision: command_decision, enforced: status === "blocked" }] : [];
  const isComplete = ["passed", "review", "denied", "blocked"].includes(status);
  return [
    ...(isComplete
      ? []
      : [
          finding(
            RULES.unfinished,
            `The run's status is ${status}. ${result.execution_error ?? ""}`.trim(),
            status,
          ),
        ]),
    ...result.losses.map((loss) => ({
      ...finding(
        RULES.loss,
        describeLoss(loss),
        `${loss.kind} ${loss.subject} ${loss.step}`,
        loss.kind === "uncommitted_work" ? loss.subject : policyPath,
      ),
      properties: { run_id: result.run_id, kind: loss.kind, undoable: loss.undoable, undone: loss.undone },
    })),
    ...[...program, ...call_decisions]
      .filter(({ decision }) => decision.action !== "allow")
      .map(({ decision, enforced }) =>
        finding(
          decision.action === "deny" ? RULES.deniedCall : RULES.reviewCall,
          `${decision.subject} was ${enforced ? "refused" : "let through"}; ${because(decision)}`,
        ),
      ),
    ...(result.conflicts ?? []).map(({ path, reason }) =>
      finding(
        RULES.warning,
        `${path} was not rolled back: ${reason}`,
        reason,
        isOutside(path) ? policyPath : path,
      ),
    ),
    ...result.limit_violations.map(({ name, observed, limit }) =>
      finding(RULES.limit, `${name} is ${observed}, over the limit of ${limit}`, name),
    ),
    ...(runtime?.survivors ?? []).map(({ command }) => finding(RULES.survivor, `Left running: ${command}`)),
    ...result.observation_warnings.map(({ path, reason }) =>
      finding(
        RULES.warning,
        path === null ? reason : `${path}: ${reason}`,
        reason,
        path && !isOutside(path) ? path : policyPath,
      ),
    ),
  ];
}

function because({ rule: name, reason }: Decision): string {
  return `${name}: ${reason}`;
}
