// What the recorder does for a request: the same as the program would, in a process that is warm.
import { existsSync } from "node:fs";
import { parseArgs } from "node:util";
import type { Project } from "../../../journal/base/location.js";
import type { ResidentCapture } from "../../../journal/capture/watch/resident.js";
import { isAgent } from "../../../journal/recording/agents.js";
import { openProject } from "../../system/open-project.js";
import { handleHook } from "../hooks/handle.js";
import { parseInput } from "../hooks/input.js";
import { answerLine } from "../hooks/profiles/index.js";
import { answerCapture } from "./capture.js";
import { isRunning, recorderFolder } from "./folder.js";
import type { Request } from "./mailbox.js";

let adopted = "";

export async function answerRequest(
  own: Project,
  resident: ResidentCapture,
  request: Request,
): Promise<string> {
  const { args, input, caller } = request;
  const options = { store: { type: "string" }, root: { type: "string" } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const [command, action, agent, ...more] = positionals;
  adoptEnvironment(caller.env);
  if (command === "capture") return answerCapture(own, input);
  if (command !== "hooks" || action !== "handle" || !isAgent(agent) || more.length > 0)
    throw new Error("Not a hook.");
  const event = parseInput(input, agent, caller.env);
  const onProjects = async (projects: readonly Project[]): Promise<void> => {
    // A conversation can reach into other working trees. The program starts a recorder for one that has none.
    const isServed = (project: Project): boolean =>
      project.home === own.home &&
      (project.root === own.root || !existsSync(project.root) || isRunning(recorderFolder(project)));
    if (!projects.every(isServed)) throw new Error("Not this recorder's project.");
    using store = openProject(own);
    await resident.catchUp(store.journal.position());
    // Some writes cause no event, so each prompt begins and ends with a walk.
    if (event.tool_name === undefined && event.tool_calls === undefined) resident.distrustEvents();
  };
  return answerLine(event.agent, await handleHook(event.agent, event, values, { ...caller, onProjects }));
}

/** Git, the home folder, the user's policy and the signing key are all found through the environment. */
function adoptEnvironment(env: NodeJS.ProcessEnv): void {
  const text = JSON.stringify(env);
  if (text === adopted) return;
  for (const name of Object.keys(process.env)) if (!(name in env)) delete process.env[name];
  Object.assign(process.env, env);
  adopted = text;
}
