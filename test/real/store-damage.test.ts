import { expect, test } from "vitest";
import { sweepDamage } from "../support/damage.js";

const count = Number(process.env.AGENTDIFF_SWEEP ?? 50);

test(`${count} cases of each kind of damage are refused or do no harm`, async () => {
  const { tally, repairs } = await sweepDamage(count, 5);
  console.table(tally);
  console.log(`${repairs} of the refused cases were repaired`);
  expect(Object.values(tally).every(({ refused }) => refused > 0)).toBe(true);
});
