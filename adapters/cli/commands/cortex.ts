import type { Command } from "commander";
import { escapeLine } from "../../../journal/base/text.js";
import { counted } from "../../../journal/base/units.js";
import { DEFAULT_LOCAL_MODEL, SEARCH_LIMIT, SKILL_FOLDERS } from "../../library/memory/defaults.js";
import type { SkillOptions } from "../../library/skills/skills.js";
import { DEFAULT_TIMEOUT_SECONDS } from "../../models/catalog.js";
import { findProject } from "../../system/project.js";
import {
  EMBEDDING_FLAG,
  OLLAMA_FLAG,
  onProgress,
  type PackFlags,
  packOptionsOf,
  withPackFlags,
} from "../memory-flags.js";
import {
  type CommonOptions,
  defineCommand,
  locationFlags,
  positiveInteger,
  positiveNumber,
  present,
} from "../options.js";
import { adviceLines, hitLines, skillLines, statsLines } from "../summaries/memory.js";
import { warn } from "../terminal.js";
import { registerUnder } from "./ask.js";

interface OllamaFlags extends CommonOptions {
  endpoint?: string;
}

export function register(program: Command): void {
  const cortex = program
    .command("cortex")
    .description("search what past runs teach, and give it to a model as evidence")
    .addHelpText("after", '\nExample:\n  agentdiff cortex memory search "login timeout"');
  registerMemory(cortex.command("memory").description("count, search and embed the verified runs"));

  const context = cortex.command("context").description("gather evidence for a prompt");
  const example = 'agentdiff cortex context pack --task "Fix the login timeout"';
  const packing = defineCommand(context, "pack", "print cited evidence that fits a token budget", example);
  withPackFlags(packing.requiredOption("--task <text>", "what the evidence is for"))
    .option(...OLLAMA_FLAG)
    .action(pack);

  registerSkills(cortex.command("skill").description("turn clean runs into Agent Skills"));
  defineCommand(
    cortex,
    "advise [run=latest]",
    "show a run's collateral and the command that undoes it, without running anything",
    "agentdiff cortex advise latest",
  ).action(advice);
  registerUnder(cortex.command("agent").description("ask a model"));
}

function registerMemory(memory: Command): void {
  defineCommand(
    memory,
    "stats",
    "verify every run, and count what memory holds",
    "agentdiff cortex memory stats",
  ).action(stats);
  defineCommand(
    memory,
    "search <query...>",
    "find verified runs by words, paths, time or outcome",
    'agentdiff cortex memory search "the last denied run"',
  )
    .option("--limit <count>", "the most runs to list", positiveInteger, SEARCH_LIMIT)
    .option("--words-only", "do not load the local embedding model")
    .option(...EMBEDDING_FLAG)
    .option(...OLLAMA_FLAG)
    .action(search);
  defineCommand(
    memory,
    "index",
    "embed the runs, so that searches also find them by meaning",
    "agentdiff cortex memory index",
  )
    .option(
      "--local-model <model>",
      `a Hugging Face model's name, or its folder (default: ${DEFAULT_LOCAL_MODEL})`,
    )
    .option("--model <model>", "use this Ollama embedding model instead")
    .option(...OLLAMA_FLAG)
    .option(
      "--timeout <seconds>",
      `how long each batch may take (default: ${DEFAULT_TIMEOUT_SECONDS})`,
      positiveNumber,
    )
    .option("--rebuild", "embed every run again")
    .option("--remove", "delete the embeddings")
    .action(index);
}

function registerSkills(skill: Command): void {
  defineCommand(
    skill,
    "list",
    "list the generated skills, checked against their runs",
    "agentdiff cortex skill list",
  )
    .option("--dir <folder>", `where to look (default: ${SKILL_FOLDERS.join(" and ")} in the root)`)
    .action(list);
  defineCommand(
    skill,
    "generate <run>",
    "write a SKILL.md from a verified clean run",
    'agentdiff cortex skill generate latest --title "Add an API route"',
  )
    .option("--title <text>", "what the skill is for (default: the run's task)")
    .option("--dir <folder>", `the folder of skills, from the root (default: ${SKILL_FOLDERS[0]})`)
    .option("--force", "replace a skill of the same name")
    .action(generate);
}

async function stats(flags: CommonOptions): Promise<void> {
  const { memoryStats } = await import("../../library/memory/stats.js");
  present(flags, printWarnings(memoryStats(findProject(flags))), statsLines);
}

async function search(
  words: string[],
  flags: OllamaFlags & { limit: number; embeddingModel?: string; wordsOnly?: boolean },
): Promise<void> {
  const { searchMemory } = await import("../../library/memory/search.js");
  const options = { ...flags, embeddingEndpoint: flags.endpoint, onProgress };
  present(
    flags,
    printWarnings(await searchMemory(findProject(flags), words.join(" "), options)).hits,
    hitLines,
  );
}

async function index(
  flags: OllamaFlags & {
    model?: string;
    localModel?: string;
    timeout?: number;
    rebuild?: boolean;
    remove?: boolean;
  },
): Promise<void> {
  const { indexMemory } = await import("../../library/memory/embeddings.js");
  const result = await indexMemory(findProject(flags), {
    ...flags,
    timeoutSeconds: flags.timeout,
    onProgress,
  });
  present(flags, printWarnings(result), ({ model, embedded, kept, removed }) => [
    removed === undefined
      ? `Embedded ${counted(embedded, "run")} with ${escapeLine(model)}; ${kept} had an embedding already.`
      : `Deleted the embeddings of ${counted(removed, "run")}.`,
  ]);
}

async function pack(flags: PackFlags & OllamaFlags & { task: string }): Promise<void> {
  const { packContext } = await import("../../library/memory/pack.js");
  const options = { ...packOptionsOf(flags), embeddingEndpoint: flags.endpoint };
  present(flags, printWarnings(await packContext(findProject(flags), flags.task, options)), ({ text }) => [
    text,
  ]);
}

async function list(flags: CommonOptions & SkillOptions): Promise<void> {
  const { listSkills } = await import("../../library/skills/skills.js");
  present(flags, printWarnings(listSkills(findProject(flags), flags)).skills, skillLines);
}

async function generate(run: string, flags: CommonOptions & SkillOptions): Promise<void> {
  const { generateSkill } = await import("../../library/skills/skills.js");
  present(flags, generateSkill(findProject(flags), run, flags), ({ path, run_id }) => [
    `Wrote ${escapeLine(path)} from run ${run_id}.`,
  ]);
}

async function advice(run: string, flags: CommonOptions): Promise<void> {
  const { advise } = await import("../../library/memory/advise.js");
  const result = await advise(findProject(flags), run);
  present(flags, result, (_, paint) => adviceLines(result, paint, locationFlags(flags)));
}

function printWarnings<Result extends { warnings: string[] }>(result: Result): Result {
  for (const warning of result.warnings) warn(warning);
  return result;
}
