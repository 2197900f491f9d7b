import { checkCitations } from "../../../cortex/citations.js";
import { type CheckedClaims, checkClaims } from "../../../cortex/claims/claims.js";
import { ProviderError, type RequestPreview } from "../../../cortex/provider.js";
import type { Project } from "../../../journal/base/location.js";
import type { Usage } from "../../../journal/events/transcript.js";
import { openProject } from "../../system/open-project.js";
import { type AskOptions, prepare } from "./prepare.js";
import { recordQuestion } from "./record.js";
import type { FetchedByTool } from "./toolbox.js";

export type { AskOptions };

/** A model's answer, with its citations checked against the evidence that was sent. */
export interface Answer extends CheckedClaims {
  /** The `ask` run that records the question and the answer. */
  run_id: string;
  provider: string;
  /** Null when a client chose the model and did not say which. */
  model: string | null;
  answer: string;
  usage: Usage;
  response_id?: string | undefined;
  /** The citations that were sent, and so could be used. */
  evidence: string[];
  /** The tools that the model called, in order, each with the citations that it brought. */
  lookups: { tool: string; evidence: string[] }[];
  warnings: string[];
}

/** What `ask` would send. */
export interface AskPreview {
  dry_run: true;
  provider: string;
  model: string | null;
  system: string;
  prompt: string;
  request: RequestPreview;
  evidence: string[];
  warnings: string[];
}

/** Asks one provider, with evidence from memory, and checks the citations. A failure is recorded and then thrown. */
export async function ask(project: Project, question: string, options: AskOptions): Promise<Answer> {
  const fetched: FetchedByTool[] = [];
  const { asked, provider, request, pack, warnings } = await prepare(project, question, options, (found) => {
    record.recordFetched(found);
    fetched.push(found);
    warn(found.warnings);
  });
  const warn = (more: readonly string[]): void => {
    for (const warning of more.filter((text) => !warnings.includes(text))) {
      warnings.push(warning);
      options.onWarning?.(warning);
    }
  };
  using record = recordQuestion(openProject(project), asked, provider, request, pack.refs);
  const { signal, onText } = options;
  const evidence = (): string[] => [...new Set([pack, ...fetched].flatMap(({ refs }) => refs))];
  const check = (text: string): CheckedClaims =>
    checkClaims(
      text,
      checkCitations(text, evidence()),
      [pack, ...fetched].map(({ text }) => text).join("\n"),
    );
  const answer = await provider.ask({ ...request, signal, onText }).catch((error: unknown) => {
    if (error instanceof ProviderError) record.recordAnswer(error.partial, check(error.partial.text), error);
    throw error;
  });
  const grounding = check(answer.text);
  record.recordAnswer(answer, grounding);
  warn(answer.warnings);
  return {
    run_id: record.id,
    provider: provider.name,
    model: answer.model ?? null,
    answer: answer.text,
    ...grounding,
    usage: answer.usage,
    response_id: answer.responseId,
    evidence: evidence(),
    lookups: fetched.map(({ tool, refs }) => ({ tool, evidence: refs })),
    warnings,
  };
}

/** Needs no key, asks no provider and records nothing. */
export async function previewAsk(
  project: Project,
  question: string,
  options: AskOptions,
): Promise<AskPreview> {
  const { provider, request, pack, warnings } = await prepare(project, question, options, () => undefined);
  const { system, prompt } = request;
  const sent = { system, prompt, request: provider.preview(request), evidence: pack.refs };
  return { dry_run: true, provider: provider.name, model: provider.model ?? null, ...sent, warnings };
}
