import { openProject } from "../../adapters/system/open-project.js";
import { hydrate } from "../../journal/events/payloads.js";
import { requestCall, returnCall } from "../../journal/recording/calls.js";
import { startRun } from "../../journal/recording/start.js";
import { stepsOf } from "../../projections/runs/steps.js";

/** An open session in a project, whose calls the test makes. */
export async function openSession(project, task = "Tidy up", more = {}) {
  const located = { root: project.root, home: project.store };
  const recorder = await startRun(openProject(located), { kind: "session", task, ...more });
  let serial = 0;
  async function begin(tool, args, more = {}) {
    const call = { call_id: `call-${++serial}`, tool, args: JSON.stringify(args), ...more };
    const { refusal } = await requestCall(recorder, call, { enforce: true });
    const end = (result = "") => returnCall(recorder, { call_id: call.call_id, status: "ok", result });
    return { refusal, end };
  }
  return {
    located,
    recorder,
    begin,
    /** Really runs a shell line as one step, unless it is refused. */
    bash: async (command) => {
      const { refusal, end } = await begin("Bash", { command });
      return { refusal, ...(refusal ? { denied: [] } : await end(project.sh(command))) };
    },
    steps: () => stepsOf(recorder.run()),
    /** Every event with its text. */
    recorded() {
      using store = openProject(located);
      return JSON.stringify(store.journal.read(recorder.id).map((event) => hydrate(store.content, event)));
    },
  };
}
