import { spawn } from "node:child_process";
import { existsSync, fstatSync } from "node:fs";
import { resolve } from "node:path";
import { errnoOf, messageOf } from "../../../journal/base/errors.js";
import { KEY_FILE_VARIABLE, KEY_VARIABLE } from "../../../journal/storage/seals/signing-key.js";

export interface Exit {
  exitCode?: number | undefined;
  signal?: NodeJS.Signals | undefined;
  durationMs: number;
  cause?: unknown;
}

export interface StartedProcess {
  pid: number | undefined;
  kill: (signal: NodeJS.Signals) => void;
  exit: Promise<Exit>;
}

interface StartOptions {
  argv: readonly string[];
  cwd: string;
  env: Record<string, string>;
  /** The descriptors for its standard output and standard error. */
  output: readonly [number, number];
}

/** Starts a program on the wrapper's own terminal. If it cannot start, it has no pid and `exit` holds the cause. */
export function start({ argv, cwd, env, output }: StartOptions): StartedProcess {
  const [program = "", ...args] = argv;
  const began = performance.now();
  try {
    // No process group of its own: that would cost the agent its terminal and the shell's job control.
    const child = spawn(program, args, {
      cwd,
      env: {
        ...process.env,
        ...(resolve(cwd) === resolve(process.env.PWD ?? cwd) ? {} : { PWD: resolve(cwd) }),
        ...env,
        // With the signing key, an agent could sign a forged history.
        [KEY_VARIABLE]: undefined,
        [KEY_FILE_VARIABLE]: undefined,
      },
      stdio: ["inherit", ...output, ...namedPipes(args)],
    });
    const exit = new Promise<Exit>((settle) => {
      const durationMs = (): number => performance.now() - began;
      child.on("exit", (code, signal) =>
        settle({ exitCode: code ?? undefined, signal: signal ?? undefined, durationMs: durationMs() }),
      );
      // Once it runs, an error is only a signal that could not be sent.
      child.on("error", (cause) => child.pid === undefined && settle({ durationMs: durationMs(), cause }));
    });
    return { pid: child.pid, kill: (signal) => child.kill(signal), exit };
  } catch (cause) {
    return { pid: undefined, kill: () => undefined, exit: Promise.resolve({ durationMs: 0, cause }) };
  }
}

/** The descriptors from 3 up. Only pipes that an argument names are passed on, as for `<(command)`. */
function namedPipes(args: readonly string[]): ("inherit" | "ignore")[] {
  const pipes = args
    .map((arg) => Number(/(?:^|=)\/(?:dev|proc\/self)\/fd\/(\d+)$/.exec(arg)?.[1]))
    .filter((fd) => existsSync(`/dev/fd/${fd}`) && fstatSync(fd).isFIFO());
  return Array.from({ length: Math.max(2, ...pipes) - 2 }, (_, index) =>
    pipes.includes(index + 3) ? "inherit" : "ignore",
  );
}

/** Why a program did not start, as the end of a sentence. */
export function whyNotStarted(cause: unknown, program: string, cwd: string): string {
  if (program === "") return "the program's name is empty";
  if (!existsSync(cwd)) return `the folder ${cwd} does not exist`;
  const code = errnoOf(cause);
  if (code === "EACCES") return "it is not an executable file, or you may not run it";
  if (code === "E2BIG") return "its arguments are too long";
  if (code !== "ENOENT") return messageOf(cause).split("\n")[0]?.replace(/\.$/, "") ?? "";
  if (/\s/.test(program) && !existsSync(resolve(cwd, program)))
    return "there is no such program, and a shell line needs sh -c before it";
  if (!program.includes("/")) return "there is no such program on the PATH";
  return existsSync(resolve(cwd, program))
    ? "the interpreter on its first line does not exist"
    : "there is no such file";
}
