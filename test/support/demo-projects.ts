// Three small projects in which scripted agents have worked for two weeks. They share one folder of stores.
import { join } from "node:path";
import { vi } from "vitest";
import { accept } from "../../adapters/index.js";
import { makeGitProject, makeProject } from "./project.js";
import { SAMPLE_SECRET } from "./sample-session.js";
import { openSession } from "./session.js";
import { makeWorkbench } from "./workbench.js";

const POLICY = 'version: 2\nfilesystem: { default: allow, review: ["package.json"], deny: ["**/.env"] }\n';
export const CHECKOUT = "src/payments/checkout.ts";
const FILES = {
  "agentdiff.yaml": POLICY,
  ".gitignore": ".env\n",
  ".env": `GATEWAY_KEY=${SAMPLE_SECRET}\n`,
  "package.json": `${JSON.stringify({ name: "shop", scripts: { test: "node --test" } }, null, 2)}\n`,
  "scripts/setup.sh": `echo GATEWAY_URL=http://localhost:4010 >> .env\nsed -i 's/node --test/node --env-file=.env --test/' package.json\n`,
  [CHECKOUT]: `import { charge, refundCharge } from "./gateway.js";

/** Charges the card, and returns the receipt. */
export async function checkout(order: Order): Promise<Receipt> {
  const total = totalOf(order);
  const receipt = await charge(order.card, total, { timeout: 5000 });
  return { order: order.id, ...receipt };
}

export async function refund(receipt: Receipt): Promise<void> {
  await refundCharge(receipt.id);
}

function totalOf({ items, discount }: Order): number {
  const sum = items.reduce((cents, item) => cents + item.price, 0);
  return Math.round(sum * (1 - discount));
}
`,
};
const RETRY = `export async function retry<T>(attempts: number, act: () => Promise<T>): Promise<T> {
  try {
    return await act();
  } catch (error) {
    if (attempts <= 1) throw error;
    return retry(attempts - 1, act);
  }
}
`;
const CHORES = [
  "Add paging to the list of orders",
  "Explain why the nightly job is slow",
  "Rename the billing module",
  "Fix the flaky login test",
  "Write the upgrade notes",
];

/** An open conversation, in which the test speaks for the user and the agent. */
export async function startAgent(bench, task, agent = "claude") {
  const session = await openSession(bench, task, { integration: agent });
  const say = (role, text, more = {}) =>
    session.recorder.record([{ type: "message.recorded", data: { role, content: { text }, ...more } }]);
  async function write(file_path, content, tool = "Write") {
    const { end } = await session.begin(tool, { file_path, content });
    bench.write({ [file_path]: content });
    await end(`Wrote ${file_path}`);
  }
  return {
    ...session,
    id: session.recorder.id,
    write,
    ask: (text) => say("user", text),
    answer: (text, input = 84_000) =>
      say("assistant", text, {
        model: "claude-sonnet-4-5",
        usage: { input, cached_input: input * 0.75, output: input / 40 },
      }),
    edit: (path, change) => write(path, change(bench.read(path)), "Edit"),
    finish() {
      using recorder = session.recorder;
      return recorder.finish({ execution: "ok" });
    },
  };
}

export function shopProject() {
  return makeWorkbench({}, makeGitProject(FILES, "shop"));
}

/** Prompt 1 changes `CHECKOUT` in two hunks, of which the second is a mistake. Prompt 2 touches a denied file. */
export async function recordRetry(shop) {
  const agent = await startAgent(shop, "Retry failed card payments");
  agent.ask("Checkout fails when the gateway times out. Retry the charge up to three times.");
  await (await agent.begin("Read", { file_path: CHECKOUT })).end(FILES[CHECKOUT]);
  await agent.write("src/payments/retry.ts", RETRY);
  await agent.edit(CHECKOUT, (text) =>
    text
      .replace("\n", '\nimport { retry } from "./retry.js";\n')
      .replace(/charge\(order.*\)/, "retry(3, () => charge(order.card, total, { timeout: 2000 }))")
      .replace("Math.round", "Math.floor"),
  );
  agent.answer("Checkout now retries a failed charge three times.");
  agent.ask("Cover it with a test against the local gateway.");
  await agent.bash("sh scripts/setup.sh");
  await agent.write("test/retry.test.ts", 'test("gives up after three attempts", givesUp);\n');
  agent.answer("The test passes.", 120_000);
  return agent;
}

/** A project whose store lies beside that of another. */
function projectBeside({ store }, name, files = {}) {
  const made = makeProject({ "agentdiff.yaml": POLICY, ...files }, name);
  return makeWorkbench({}, { ...made, store });
}

export async function recordDemo() {
  const shop = shopProject();
  const [billing, handbook] = ["billing-api", "handbook"].map((name) => projectBeside(shop, name));
  for (const [at, daysAgo] of [12, 11, 9, 8, 5, 4, 3, 1].entries()) {
    vi.setSystemTime(vi.getRealSystemTime() - daysAgo * 86_400_000 - at * 900_000);
    const bench = [billing, handbook, shop][at % 3];
    const agent = await startAgent(bench, CHORES[at % CHORES.length], at % 2 ? "codex" : "claude");
    for (let prompt = 0; prompt <= (at * 7) % 5; prompt++) {
      agent.ask(CHORES[(at + prompt) % CHORES.length]);
      await agent.write(join("notes", `${at}-${prompt}.md`), `# ${CHORES[prompt]}\n`);
      agent.answer("Done.", 200_000 + at * 40_000);
    }
    accept(bench.project, { run: agent.finish().run_id });
  }
  vi.useRealTimers();
  const bump = await startAgent(billing, "Upgrade the database driver", "codex");
  bump.ask("Upgrade the database driver");
  await bump.write("package.json", '{ "dependencies": { "pg": "^9.0.0" } }\n');
  bump.finish();
  return { shop, billing, agent: await recordRetry(shop) };
}
