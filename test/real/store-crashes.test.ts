import { expect, test } from "vitest";
import { afterWrite, SCENARIOS, sweepCrashes, withinCommit } from "../support/crashes.js";

test.each(Object.keys(SCENARIOS))("%s survives a kill at every point", async (scenario) => {
  const points = [await sweepCrashes(scenario, afterWrite), await sweepCrashes(scenario, withinCommit)];
  console.log(`${scenario}: killed after ${points[0]} writes, and within ${points[1]} commits`);
  expect(Math.min(...points)).toBeGreaterThan(1);
});
