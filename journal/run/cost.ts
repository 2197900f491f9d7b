import type { JournalEvent } from "../events/envelope.js";
import type { ModelUsage, Usage } from "../events/transcript.js";
import { priceOf } from "./prices.js";
import type { Run } from "./run.js";
import { usageOf } from "./transcript.js";

type Spending = Pick<Run, "transcript" | "answers" | "started">;

/** Tokens as they were reported, with what is needed to price them. */
interface Charge {
  /** Undefined if it is not known, or runs on the user's own machine. */
  model: string | undefined;
  usage: Usage;
  at: string;
  isOneRequest: boolean;
}

export function reportsTokens({ type }: JournalEvent): boolean {
  return type === "message.recorded" || type === "usage.reported" || type === "answer.settled";
}

/** A run's tokens, those of a question included. */
export function tokensOf({ transcript, answers }: Spending): Usage {
  return answers.at(-1)?.data.usage ?? usageOf(transcript);
}

/** The models that answered, in the order of their first answers. */
export function modelsOf({ transcript, answers }: Spending): string[] {
  const named = [...transcript, ...answers].flatMap(({ type, data }) => {
    if (type === "usage.reported") return data.models?.map(({ model }) => model) ?? [];
    return type === "message.recorded" || type === "answer.settled" ? (data.model ?? []) : [];
  });
  return [...new Set(named)];
}

/** An estimate in US dollars. Null unless all the reported tokens can be priced, since a part would pass for the whole. */
export function costOf(run: Spending): number | null {
  return addCosts(
    chargesOf(run).map(({ model, usage, at, isOneRequest }) =>
      model === undefined ? null : priceOf(model, usage, at, isOneRequest),
    ),
  );
}

/** Null if there are none, or one is unknown. */
export function addCosts(costs: readonly (number | null)[]): number | null {
  if (costs.length === 0 || costs.includes(null)) return null;
  return Number(costs.reduce((sum: number, cost) => sum + (cost ?? 0), 0).toFixed(9));
}

function chargesOf(run: Spending): Charge[] {
  const { transcript, answers, started } = run;
  const asked = answers.map(({ data: { model, usage }, at }) => {
    const isLocal = started.integration?.startsWith("ollama");
    return { model: isLocal ? undefined : (model ?? undefined), usage, at, isOneRequest: false };
  });
  const requests = transcript.flatMap(({ type, data, at }): Charge | [] => {
    if (type !== "message.recorded" || data.role !== "assistant" || !data.usage) return [];
    const isLocal = data.exchange?.api.startsWith("/api/");
    return { model: isLocal ? undefined : data.model, usage: data.usage, at, isOneRequest: true };
  });
  const report = transcript.findLast((event) => event.type === "usage.reported");
  if (!report) return [...asked, ...requests];
  const total = usageOf(transcript);
  const covers = (parts: readonly Usage[]): boolean =>
    (["input", "output"] as const).every(
      (side) => parts.reduce((sum, part) => sum + (part[side] ?? 0), 0) >= (total[side] ?? 0),
    );
  const summed = (usage: Usage, model: string | undefined): Charge => ({
    model,
    usage,
    at: report.at,
    isOneRequest: false,
  });
  const byModel: ModelUsage[] = report.data.models ?? [];
  if (byModel.length > 0 && covers(byModel)) return byModel.map((usage) => summed(usage, usage.model));
  if (
    requests.length > 0 &&
    requests.every(({ model }) => model) &&
    covers(requests.map(({ usage }) => usage))
  )
    return requests;
  const [only, other] = modelsOf(run);
  return [summed(total, other === undefined ? only : undefined)];
}
