import { spawn } from "node:child_process";
import { once } from "node:events";
import { onTestFinished } from "vitest";

// Node cannot open a pseudo-terminal, so Python holds one and takes orders as lines of JSON.
const HOLDER = `
import fcntl, json, os, pty, select, struct, sys, termios
resize = lambda fd, rows, columns: fcntl.ioctl(fd, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
pid, terminal = pty.fork()
if pid == 0:
    resize(0, 24, 80)
    os.execvp(sys.argv[1], sys.argv[1:])
while True:
    ready = select.select([0, terminal], [], [])[0]
    if terminal in ready:
        try: output = os.read(terminal, 65536)
        except OSError: output = b""
        if not output: break
        os.write(1, output)
    if 0 in ready:
        orders = os.read(0, 65536)
        if not orders:
            os.close(terminal)
            break
        for order in map(json.loads, orders.splitlines()):
            if isinstance(order, str): os.write(terminal, order.encode())
            else: resize(terminal, *order)
code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
sys.exit(code if code >= 0 else 200 - code)
`;

/** Follows a child's output. `see` waits for text that comes after what was last seen. */
export function watchOutput(child) {
  let output = "";
  let position = 0;
  let wake = () => {};
  let isOver = false;
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (data) => {
      output += data;
      wake();
    });
  }
  const exit = once(child, "close").then(([code, signal]) => {
    isOver = true;
    wake();
    return code ?? signal;
  });
  async function see(pattern: RegExp) {
    for (;;) {
      const match = pattern.exec(output.slice(position));
      if (match) {
        position += match.index + match[0].length;
        return match;
      }
      if (isOver) throw new Error(`Never saw ${pattern} in:\n${output}`);
      await new Promise<void>((resolve) => {
        wake = resolve;
      });
    }
  }
  return { see, exit, output: () => output };
}

/** Runs a program on a real terminal of 24 by 80. If a signal ends it, its exit is 200 plus the signal. */
export function openTerminal(argv, { cwd, env = {} }) {
  const holder = spawn("python3", ["-ISc", HOLDER, ...argv], { cwd, env: { ...process.env, ...env } });
  const order = (value) => holder.stdin.write(`${JSON.stringify(value)}\n`);
  const hangUp = () => {
    holder.stdin.destroy();
  };
  onTestFinished(hangUp);
  return { ...watchOutput(holder), type: order, resize: (rows, columns) => order([rows, columns]), hangUp };
}
