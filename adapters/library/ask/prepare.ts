import { promptFor } from "../../../cortex/prompt.js";
import type { ModelRequest, Provider, RequestPreview } from "../../../cortex/provider.js";
import { JournalError } from "../../../journal/base/errors.js";
import type { Project } from "../../../journal/base/location.js";
import { gateOf } from "../../../journal/run/masking-gate.js";
import { createProvider } from "../../models/create.js";
import type { ProviderOptions } from "../../models/settings.js";
import { openProject } from "../../system/open-project.js";
import { PACK_DEFAULTS } from "../memory/defaults.js";
import { type ContextPack, type PackOptions, packContext } from "../memory/pack.js";
import { requireText } from "../memory/search.js";
import { type FetchedByTool, firstShare, openToolbox } from "./toolbox.js";

/** Who is asked, and what evidence they get. */
export interface AskOptions extends ProviderOptions, PackOptions {
  /** False sends the question alone. */
  memory?: boolean | undefined;
  /** False offers the model no tools, and gives the first evidence the whole budget. */
  tools?: boolean | undefined;
  previousResponseId?: string | undefined;
  /** Receives the answer as it arrives. It is untrusted, and not escaped. */
  onText?: ((text: string) => void) | undefined;
  /** Receives each warning as soon as it is known, even if no answer follows. */
  onWarning?: ((warning: string) => void) | undefined;
}

interface Prepared {
  /** The question, masked. */
  asked: string;
  provider: Provider;
  request: ModelRequest;
  /** The first evidence. */
  pack: Pick<ContextPack, "text" | "refs">;
  warnings: string[];
}

/** Checks the options, and gathers what the first request holds. */
export async function prepare(
  project: Project,
  question: string,
  options: AskOptions,
  onFetched: (fetched: FetchedByTool) => void,
): Promise<Prepared> {
  requireText(question);
  const { provider: name, model, endpoint, executable, apiKeyEnv, apiKey, client, timeoutSeconds } = options;
  const provider = createProvider({
    provider: name,
    model,
    endpoint,
    executable,
    apiKeyEnv,
    apiKey,
    client,
    timeoutSeconds,
  });
  const { previousResponseId, budget = PACK_DEFAULTS.budget } = options;
  // A usage error must come before anything is searched or recorded.
  const blank = provider.preview({ system: "", prompt: "", previousResponseId });
  const now = options.now ?? new Date();
  const embeddingEndpoint =
    options.embeddingEndpoint ?? (provider.name.startsWith("ollama") ? endpoint : undefined);
  const search = { ...options, now, embeddingEndpoint, budget };
  const hasTools = provider.takesTools && options.tools !== false;
  const pack = await packFor(project, question, {
    ...search,
    budget: hasTools ? firstShare(budget) : budget,
  });
  const isEmpty = pack?.refs.length === 0 && pack.omitted === 0;
  const unless = hasTools ? " unless the model finds some" : "";
  const warnings = [
    ...withheldHeaders(blank),
    ...(pack?.warnings ?? []),
    ...(isEmpty ? [`No relevant memory was found, so the answer cannot be grounded${unless}.`] : []),
  ];
  for (const warning of warnings) options.onWarning?.(warning);
  using store = openProject(project);
  const asked = gateOf(store).text(question);
  const toolbox =
    pack && hasTools && openToolbox(project, { ...search, topic: asked, sent: pack.text }, onFetched);
  const tools = toolbox && !toolbox.isSpent() ? toolbox : undefined;
  const request = { ...promptFor(asked, pack, now, tools !== undefined), tools, previousResponseId };
  return { asked, provider, request, pack: pack ?? { text: "", refs: [] }, warnings };
}

function withheldHeaders(preview: RequestPreview): string[] {
  const withheld = preview.transport === "http" ? preview.headers?.filter(({ sent }) => !sent) : [];
  return [...new Set(withheld?.map(({ variable }) => variable))].map(
    (variable) =>
      `${variable} is not sent, since --endpoint names another server. To send it there, set ${variable.split("_")[0]}_BASE_URL.`,
  );
}

async function packFor(project: Project, question: string, options: AskOptions): Promise<ContextPack | null> {
  if (options.memory !== false) return await packContext(project, question, options);
  if (!options.runs?.length && options.embeddingModel === undefined) return null;
  throw new JournalError("usage", "--no-memory leaves no use for --run or --embedding-model.", {
    hint: "Leave one of them out.",
  });
}
