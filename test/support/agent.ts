import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { thisProcess } from "../../adapters/agents/hooks/caller.js";
import { handleHook } from "../../adapters/agents/hooks/handle.js";
import { parseInput } from "../../adapters/agents/hooks/input.js";
import { listSteps } from "../../adapters/index.js";
import { openProject } from "../../adapters/system/open-project.js";
import { hydrate } from "../../journal/events/payloads.js";

/** The messages of a project's latest run, each as "role: text". */
export function messagesOf(project) {
  using store = openProject(project);
  const [{ run }] = store.runs();
  return [...store.journal.newestFirst(run)]
    .filter(({ type }) => type === "message.recorded")
    .map((event) => hydrate(store.content, event).data)
    .map(({ role, content }) => `${role}: ${content.text}`)
    .reverse();
}

/** An agent's conversation, whose hooks a test fires one by one in this process. Its calls do nothing by themselves. */
export function playAgent(bench, session_id = "s", { agent = "claude", began = bench.root } = {}) {
  let calls = 0;
  const transcript_path = join(bench.base, `${session_id}.jsonl`);
  const self = {
    cwd: began,
    fire(hook_event_name, more = {}) {
      const json = JSON.stringify({ session_id, cwd: self.cwd, transcript_path, hook_event_name, ...more });
      const caller = { ...thisProcess(), cwd: began, env: { CLAUDE_PROJECT_DIR: began } };
      return handleHook(agent, parseInput(json), { store: bench.store }, caller);
    },
    prompt: (prompt = "Go on.") => self.fire("UserPromptSubmit", { prompt }),
    async begin(tool_name, tool_input, more = {}) {
      const call = { tool_use_id: `${session_id}-${++calls}`, tool_name, tool_input, ...more };
      const answer = await self.fire("PreToolUse", call);
      return {
        id: call.tool_use_id,
        refusal: answer?.hookSpecificOutput?.permissionDecisionReason,
        end: (tool_response = {}) => self.fire("PostToolUse", { ...call, tool_response }),
      };
    },
    shell: (command = "npm test", more = {}) => self.begin("Bash", { command }, more),
    edit: (path) => self.begin("Write", { file_path: join(self.cwd, path), content: "" }),
    batch: (...ended) =>
      self.fire("PostToolBatch", { tool_calls: ended.map(({ id }) => ({ tool_use_id: id })) }),
    /** Really runs a shell line, as a batch of one call. */
    async run(command) {
      const call = await self.shell(command);
      if (call.refusal) throw new Error(call.refusal);
      bench.sh(`cd '${self.cwd}'; ${command}`);
      const told = await call.end();
      await self.batch(call);
      return told;
    },
    log: (record) => appendFileSync(transcript_path, `${JSON.stringify(record)}\n`),
    /** The id of its latest run in a project. */
    runIn(root = bench.root) {
      using store = openProject({ root, home: bench.store });
      const isOwn = ({ run }) => store.journal.at(run, 0).data.session === session_id;
      return [...store.runs()].find(isOwn)?.run;
    },
    /** The paths that each step changed. An uncertain one ends in "?". */
    outline: (root = bench.root) =>
      listSteps({ root, home: bench.store }, self.runIn(root)).map(({ changes }) =>
        changes.map(({ path, uncertain }) => path + (uncertain ? "?" : "")).join(" "),
      ),
  };
  return self;
}
