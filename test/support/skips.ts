// `.ci/run` installs every program that a test needs, and adds this reporter, so that a missing one cannot pass as a skip.
import type { Reporter, TestModule } from "vitest/node";

/** What no installation can supply. A test may skip itself for these alone: `skip(condition, NEEDS.root)`. */
export const NEEDS = {
  root: "needs root",
  cores: "needs two cores",
  mount: "needs a kernel that lets it mount a filesystem",
  history: "needs the repository's whole history",
};

export default class SkipReporter implements Reporter {
  onTestRunEnd(modules: readonly TestModule[]) {
    for (const test of modules.flatMap(({ children }) => [...children.allTests("skipped")])) {
      const result = test.result();
      if (result.state === "skipped" && Object.values(NEEDS).includes(result.note ?? "")) continue;
      console.error(`Skipped, although it must run here: ${test.module.relativeModuleId} > ${test.fullName}`);
      process.exitCode = 1;
    }
  }
}
