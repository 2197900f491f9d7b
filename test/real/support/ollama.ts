import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { tempDir, writeFiles } from "../../support/project.js";
import { install } from "./install.js";

const PLAIN = "{{ .System }}{{ .Prompt }}";
/** For the model named `calling`. Ollama learns from it that the model takes tools, and how a call looks. */
const WITH_TOOLS = `{{ range .Tools }}{{ .Function }}{{ end }}{{ range .Messages }}{{ .Content }}{{ if .ToolCalls }}<tool_call>{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}</tool_call>{{ end }}{{ end }}`;

/**
 * A real Ollama on a free loopback port, with a fresh HOME, that serves these GGUF files by name.
 * With a sandbox's `start`, it runs inside that sandbox.
 */
export async function startOllama(models: Record<string, Buffer>, start = spawn) {
  const executable = install("ollama");
  const home = tempDir();
  const env = { HOME: home, PATH: "/usr/bin:/bin", OLLAMA_NO_CLOUD: "1" };
  const ollama = (host, ...args) =>
    start(executable, args, { cwd: home, env: { ...env, OLLAMA_HOST: host } });
  const server = ollama("127.0.0.1:0", "serve");
  const exited = once(server, "exit");
  const close = async () => {
    server.kill();
    await exited;
  };
  server.stdout.resume();
  const url = await new Promise<string>((resolve, reject) => {
    createInterface(server.stderr).on("line", (line) => {
      const address = /Listening on (127\.0\.0\.1:\d+)/.exec(line)?.[1];
      if (address) resolve(`http://${address}`);
    });
    exited.then(() => reject(new Error("ollama serve ended before it listened")), reject);
  });
  for (const [name, weights] of Object.entries(models)) {
    const Modelfile = `FROM ./${name}.gguf\nTEMPLATE """${name === "calling" ? WITH_TOOLS : PLAIN}"""\n`;
    writeFiles(home, { [`${name}.gguf`]: weights, Modelfile });
    const create = ollama(url, "create", name);
    const [stderr, [code]] = await Promise.all([text(create.stderr), once(create, "close")]);
    if (code === 0) continue;
    await close();
    throw new Error(`ollama create ${name} failed:\n${stderr}`);
  }
  return { url, executable, close };
}
