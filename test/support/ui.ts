import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { AGENTDIFF } from "./project.js";

/** Starts the built `agentdiff ui` on a folder of stores. `stop` resolves to its exit code. */
export async function startUi(store, flags = ["--no-open"], env = {}) {
  const child = spawn(process.execPath, [AGENTDIFF, "ui", "--store", store, ...flags], {
    env: { ...process.env, ...env },
  });
  const exited = once(child, "exit").then(([code]) => code);
  const { value: url } = await createInterface({ input: child.stdout })[Symbol.asyncIterator]().next();
  const stop = () => {
    child.kill("SIGINT");
    return exited;
  };
  return { url, stop };
}
