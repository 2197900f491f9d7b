import type { Grounding } from "../../../cortex/citations.js";
import type {
  ModelAnswer,
  ModelRequest,
  Provider,
  ProviderError,
  ProviderFault,
} from "../../../cortex/provider.js";
import { shorten } from "../../../journal/base/text.js";
import type { EventData } from "../../../journal/events/catalog.js";
import type { Execution } from "../../../journal/events/run.js";
import { closeRun, openRun } from "../../../journal/recording/start.js";
import { taskOf } from "../../../journal/run/task.js";
import { dropLease, takeLease } from "../../../journal/storage/lease.js";
import { newRunId, type Store } from "../../../journal/storage/store.js";
import type { FetchedByTool } from "./toolbox.js";

const LONGEST_ARGS = 4000;
const EXECUTIONS: Partial<Record<ProviderFault, Execution>> = {
  cancelled: "interrupted",
  timeout: "timed_out",
};

/** An `ask` run that awaits its answer. Disposed without one, it is listed as interrupted. */
export interface OpenQuestion extends Disposable {
  id: string;
  recordFetched(fetched: FetchedByTool): void;
  recordAnswer(answer: ModelAnswer, grounding: Grounding, error?: ProviderError): void;
}

/** Records a question before it is sent, and leaves the store closed, since a provider may start a process. */
export function recordQuestion(
  store: Store,
  question: string,
  provider: Provider,
  { system, prompt, previousResponseId }: ModelRequest,
  evidence: string[],
): OpenQuestion {
  using _ = store;
  const id = newRunId();
  // A task never expires, so it holds only the start of the question. The prompt holds all of it.
  const task = taskOf(question);
  const data = {
    provider: provider.name,
    model: provider.model ?? null,
    prompt: { text: `${system}\n\n${prompt}` },
    evidence,
    previous_response_id: previousResponseId,
  };
  const releaseLease = store.exclusive(() => {
    openRun(store, { kind: "ask", task, integration: provider.name }, [{ type: "question.asked", data }], id);
    return takeLease(store, id);
  });
  return {
    id,
    recordFetched({ tool, args, text, refs }) {
      using _ = store;
      const result = { text: `${shorten(args.replace(/\s+/g, " "), LONGEST_ARGS)}\n${text}` };
      store.append(id, [{ type: "evidence.fetched", data: { tool, result, evidence: refs } }]);
    },
    recordAnswer(answer, grounding, error) {
      using _ = store;
      const execution = error ? (EXECUTIONS[error.fault] ?? "error") : "ok";
      const settled = { type: "answer.settled", data: settledData(answer, grounding, error) } as const;
      closeRun(store, id, [settled], { execution, error: error?.message });
      dropLease(store, id);
    },
    [Symbol.dispose]: releaseLease,
  };
}

function settledData(
  { text, model, usage, responseId }: ModelAnswer,
  { citations, grounded }: Grounding,
  error: ProviderError | undefined,
): EventData["answer.settled"] {
  return {
    model: model ?? null,
    answer: { text },
    citations,
    grounded: grounded && !error,
    usage,
    response_id: responseId,
    fault: error?.fault,
  };
}
