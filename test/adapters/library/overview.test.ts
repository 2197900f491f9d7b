import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { filter, firstValueFrom } from "rxjs";
import { expect, onTestFinished, test, vi } from "vitest";
import { accept, followOverview, listRuns, openSession, readOverview } from "../../../adapters/index.js";
import { parseSince } from "../../../adapters/library/runs/since.js";
import { storeDirectory } from "../../../journal/base/location.js";
import { makeProject } from "../../support/project.js";
import { converse } from "../../support/prompts.js";
import { ALLOW_SRC, makeWorkbench } from "../../support/workbench.js";

const FILES = { "agentdiff.yaml": ALLOW_SRC, "src/a": "" };
const beside = ({ store }) => makeWorkbench(FILES, { ...makeProject(FILES), store });
const attention = (store) =>
  readOverview({ store })
    .runs.filter(({ kind }) => kind !== "rollback")
    .map((run) => run.attention.join());

function at(...date) {
  vi.useFakeTimers({ toFake: ["Date"], now: new Date(...date), shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
}

test("what needs attention comes first, across projects, until it is undone or accepted", async () => {
  const one = makeWorkbench(FILES);
  const two = beside(one);
  const denied = await one.record("echo A=1 > .env; echo x > notes");
  const review = await two.record("echo x > notes");
  await two.record("echo x > src/a");
  expect(attention(one.store)).toEqual(["1 denied change,1 change to review", "1 change to review", ""]);
  expect(one.json("runs", "--all-projects", "--since", "1h").map(({ root }) => root)).toEqual([
    one.root,
    two.root,
    two.root,
  ]);
  await one.undo(denied, { paths: [".env"] });
  accept(two.project, { run: review.run_id });
  expect(attention(one.store)).toEqual(["1 change to review", "", ""]);
  expect(readOverview({ store: one.store, limit: 1, project: two.root })).toMatchObject({
    more: 1,
    days: [{ runs: 2, changes: 2 }],
  });
});

test("a damaged store is named, and a removed project is still listed", async () => {
  const one = makeWorkbench(FILES);
  const two = beside(one);
  for (const bench of [one, two]) await bench.record("echo x > src/a");
  writeFileSync(join(storeDirectory(one.project), "store.json"), "{");
  rmSync(two.root, { recursive: true });
  expect(readOverview({ store: one.store })).toMatchObject({
    projects: [{ root: two.root, exists: false, runs: 1 }],
    warnings: [expect.stringContaining("store.json is missing or damaged")],
  });
});

test("a conversation's steps and cost fall on the local days on which they came", async () => {
  const bench = makeWorkbench(FILES);
  const { prompt } = converse(bench);
  const spend = (input) =>
    bench.withStore((store) =>
      store.append(store.runIds()[0], [
        {
          type: "usage.reported",
          data: { input, output: 0, models: [{ model: "gpt-4o", input, output: 0 }] },
        },
      ]),
    );
  at(2026, 10, 1, 23, 50);
  await prompt("late", "echo 1 > src/a");
  spend(1_000_000);
  at(2026, 10, 3, 0, 5);
  await prompt("early", "echo 2 > src/a", "true");
  spend(3_000_000);
  const { days, runs } = readOverview({ store: bench.store });
  expect(days).toEqual([
    { day: "2026-11-01", runs: 1, prompts: 1, steps: 1, changes: 1, cost_usd: 2.5, unpriced: 0 },
    { day: "2026-11-03", runs: 1, prompts: 1, steps: 2, changes: 1, cost_usd: 5, unpriced: 0 },
  ]);
  expect(runs[0].cost_usd).toBe(7.5);
  expect(readOverview({ store: bench.store, since: "yesterday" }).days).toHaveLength(1);
  expect(["2026-11-02", "2026-11-04"].map((since) => listRuns(bench.project, { since }).length)).toEqual([
    1, 0,
  ]);
  expect(bench.cli("runs", "--by-day").stdout).toContain("About $7.50 on 2 days");
});

test("the live overview sees a project that is new, and what its session costs", async () => {
  const bench = makeWorkbench(FILES);
  const priced = firstValueFrom(
    followOverview({ store: bench.store }).pipe(filter(({ runs }) => runs[0]?.cost_usd > 0)),
  );
  const session = await openSession(bench.project, { task: "t", workspace: false });
  const usage = { input: 1_000_000, cached_input: 500_000, output: 0 };
  await session.message({ role: "assistant", content: "hi", model: "gpt-4o", usage });
  expect((await session.finish()).usage).toEqual({ ...usage, cost_usd: 1.875 });
  expect((await priced).projects).toMatchObject([{ root: bench.root, cost_usd: 1.875 }]);
});

test("a time is an age, a date or a phrase, and anything else is refused", () => {
  const now = new Date(2026, 11, 23, 12);
  const read = (text) => new Date(parseSince(text, now));
  expect(
    [
      "90m",
      "2 Hours ago",
      "1w",
      "today",
      "monday",
      "2026-12-01",
      "2026-12-01 08:30",
      "2026-12-01T08:30:00Z",
    ].map(read),
  ).toEqual([
    new Date(2026, 11, 23, 10, 30),
    new Date(2026, 11, 23, 10),
    new Date(2026, 11, 16, 12),
    new Date(2026, 11, 23),
    new Date(2026, 11, 21),
    new Date(2026, 11, 1),
    new Date(2026, 11, 1, 8, 30),
    new Date("2026-12-01T08:30:00Z"),
  ]);
  const hoursAgo = (text) => (now - read(text)) / 3_600_000;
  expect(
    [
      "an hour ago",
      "two hours ago",
      "two days ago",
      "a week ago",
      "1 month ago",
      "3 months",
      "a couple of days ago",
    ].map(hoursAgo),
  ).toEqual([1, 2, 48, 168, 730, 2190, 48]);
  for (const text of ["", "7", "as", "tend", "soon", "2026-02-30", "today or never"])
    expect(() => read(text), text).toThrow("is not a time");
});
