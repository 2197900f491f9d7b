import { closeSync } from "node:fs";
import { isatty } from "node:tty";
import { errnoOf, messageOf } from "../../journal/base/errors.js";

/** A reader such as `head` may close the pipe early, which is no failure. Any other error exits with `failureCode`. */
export function tolerateClosedPipe(failureCode = 1): void {
  process.stdout.on("error", (error) => {
    if (errnoOf(error) === "EIO" && process.stdout.isTTY) return;
    if (errnoOf(error) === "EPIPE") process.exit();
    process.stderr.write(`Standard output could not be written (${messageOf(error)}).\n`);
    process.exit(failureCode);
  });
}

/** A terminal that is closed during a run must not turn its orderly end into a crash. */
export function tolerateHangUp(): void {
  const terminals = [0, 1, 2].filter((fd) => isatty(fd));
  if (terminals.includes(2)) process.stderr.on("error", () => undefined);
  // At exit Node restores each terminal's settings, and aborts if that fails. It skips a closed descriptor.
  process.on("exit", () => {
    for (const fd of terminals) if (!isatty(fd)) closeSync(fd);
  });
}
