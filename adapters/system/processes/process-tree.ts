import { setTimeout as sleep } from "node:timers/promises";
import type { ProcessId } from "../../../journal/events/process.js";
import { reader } from "./identity.js";
import type { ProcessInfo } from "./reader.js";

const MOST_PASSES = 4;
const SETTLE = { pauseMilliseconds: 25, quietSamples: 4, limitMilliseconds: 1500 };

/**
 * Follows a command's descendants. A process belongs if its parent does, or if it inherited the run's variable,
 * which survives `setsid` and a double fork.
 */
export class ProcessTree {
  /** How many descendants were seen. */
  spawned = 0;
  readonly #variable: string | undefined;
  readonly #members = new Map<number, ProcessId>();
  /** Pids known not to belong, so that a sample reads only what is new. */
  #unrelated: Set<number>;
  /** The last scan met a process in mid-exec, which may prove to be a member. */
  #isUndecided = false;

  private constructor(variable: string | undefined, unrelated: readonly number[]) {
    this.#variable = variable;
    this.#unrelated = new Set(unrelated);
  }

  /** For a command that is about to start: whatever exists by now is no descendant. */
  static fromNow(variable: string | undefined): ProcessTree {
    return new ProcessTree(variable, reader.pids());
  }

  /** Those of these processes that still run, with their descendants. */
  static around(members: readonly ProcessId[]): ProcessTree {
    const tree = new ProcessTree(undefined, []);
    for (const id of members) tree.adopt(id);
    return tree;
  }

  adopt(id: ProcessId): void {
    this.#members.set(id.pid, id);
  }

  /** Looks for new members, and returns all that are alive. */
  sample(): ProcessInfo[] {
    let { living, complete } = this.#scan();
    for (let pass = 1; !complete && pass < MOST_PASSES; pass++) ({ living, complete } = this.#scan());
    return living;
  }

  /**
   * The members that outlive the command. A server that was started last has not bound its port yet, and a helper
   * may be about to exit, so this waits briefly until they are idle. It returns at once if there can be none.
   */
  async survivors(): Promise<ProcessInfo[]> {
    const deadline = performance.now() + SETTLE.limitMilliseconds;
    let living = this.sample();
    let quiet = 0;
    const isUnsettled = (): boolean => (living.length > 0 ? quiet < SETTLE.quietSamples : this.#isUndecided);
    while (isUnsettled() && performance.now() < deadline) {
      await sleep(SETTLE.pauseMilliseconds);
      living = this.sample();
      quiet = living.length === 0 || living.some(({ state }) => state === "busy") ? 0 : quiet + 1;
    }
    return living;
  }

  /** A scan is incomplete if a process ended or was in mid-exec under it: it may hide a member. */
  #scan(): { living: ProcessInfo[]; complete: boolean } {
    const pids = reader.pids();
    this.#unrelated = new Set(pids.filter((pid) => this.#unrelated.has(pid)));
    const unsettled = pids.filter((pid) => !this.#unrelated.has(pid));
    const found = new Map(reader.inspect(unsettled).map((info) => [info.pid, info]));
    for (const [pid, { start }] of this.#members)
      if (found.get(pid)?.start !== start) this.#members.delete(pid);

    let complete = found.size === unsettled.length;
    const belongs = (info: ProcessInfo | undefined, depth = 0): boolean => {
      if (!info || this.#unrelated.has(info.pid) || depth > found.size) return false;
      if (this.#members.has(info.pid)) return true;
      const verdict = belongs(found.get(info.parent), depth + 1) || this.#inherits(info);
      if (verdict === null) complete = false;
      else if (verdict) this.#addDescendant(info);
      else this.#unrelated.add(info.pid);
      return verdict === true;
    };
    const members = [...found.values()].filter((info) => belongs(info));
    const living = members.filter(({ state }) => state !== "dead");
    this.#isUndecided = [...found.values()].some(
      ({ pid, state }) => state === "busy" && !this.#members.has(pid) && !this.#unrelated.has(pid),
    );
    return { living, complete: complete && living.length === members.length };
  }

  #inherits(info: ProcessInfo): boolean | null {
    if (this.#variable === undefined) return false;
    // An idle process with an empty environment, such as a kernel thread, will never have one.
    return reader.hasVariable(info.pid, this.#variable) ?? (info.state === "waiting" ? false : null);
  }

  #addDescendant(info: ProcessInfo): void {
    this.adopt(info);
    this.spawned++;
  }
}
