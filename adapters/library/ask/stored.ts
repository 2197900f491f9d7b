import { checkClaims } from "../../../cortex/claims/claims.js";
import { JournalError } from "../../../journal/base/errors.js";
import type { Project } from "../../../journal/base/location.js";
import type { Payload } from "../../../journal/events/transcript.js";
import { readEvents } from "../runs/events.js";
import type { Answer } from "./ask.js";

/** An answer as the journal holds it. Its verdicts are those that were reached when it was given. */
export interface StoredAnswer extends Answer {
  /** Why the answer is not whole, such as `cancelled`. */
  fault: string | null;
}

/** The answer that an `ask` run recorded, masked, with its sources. No model is asked. */
export function readAnswer(project: Project, reference: string): StoredAnswer {
  const events = readEvents(project, reference);
  const run_id = events[0]?.stream ?? reference;
  const asked = events.find((event) => event.type === "question.asked")?.data;
  if (!asked) {
    throw new JournalError("usage", `Run ${run_id} is not a question.`, {
      hint: 'Name a run of kind ask from "agentdiff runs".',
    });
  }
  const settled = events.find((event) => event.type === "answer.settled")?.data;
  const fetched = events.flatMap((event) => (event.type === "evidence.fetched" ? event.data : []));
  const payloads = [asked.prompt, ...fetched.map(({ result }) => result)];
  const { citations = [], grounded = false, answer = { text: "" } } = settled ?? {};
  // The question follows the first evidence, and may hold lines that look like it.
  const sent = payloads.map((payload) => /^<evidence>$.*?^<\/evidence>$/ms.exec(textOf(payload))?.[0] ?? "");
  const { sources, unchecked } = checkClaims(textOf(answer), { citations, grounded }, sent.join("\n"));
  const hasExpired = [answer, ...payloads].some((payload) => "blob" in payload);
  const isUnsupported = (ref: string): boolean =>
    citations.some((cited) => cited.ref === ref && cited.supported === false);
  return {
    run_id,
    provider: asked.provider,
    model: settled?.model ?? asked.model,
    answer: textOf(answer),
    citations,
    grounded,
    sources: sources.map((source) =>
      isUnsupported(source.ref) && !hasExpired ? source : { ...source, problems: [] },
    ),
    unchecked,
    usage: settled?.usage ?? {},
    response_id: settled?.response_id,
    evidence: [...new Set([asked, ...fetched].flatMap(({ evidence }) => evidence))],
    lookups: fetched.map(({ tool, evidence }) => ({ tool, evidence })),
    fault: settled ? (settled.fault ?? null) : "unanswered",
    warnings: hasExpired ? ["The text of the answer or of its evidence is no longer in the store."] : [],
  };
}

function textOf(payload: Payload): string {
  return "text" in payload ? payload.text : "";
}
