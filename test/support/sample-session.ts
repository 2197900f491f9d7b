import { makeProject } from "./project.js";
import { openSession } from "./session.js";

export const SAMPLE_SECRET = "pw7Kq92mZx41";

const POLICY = `version: 1
filesystem: { allow_write: ["src/**", "test/**"], deny: ["**/.env"] }
process: { deny: [curl] }
`;
const CLIENT = `import { charge } from "./gateway.js";

export async function checkout(order: Order) {
  const total = totalOf(order);
  const receipt = await charge(order.card, total);
  return { order: order.id, receipt };
}
`;
const RETRY = `export async function retry<T>(attempts: number, act: () => Promise<T>): Promise<T> {
  try {
    return await act();
  } catch (error) {
    if (attempts <= 1) throw error;
    return retry(attempts - 1, act);
  }
}
`;
const SETUP = `echo GATEWAY_URL=http://localhost:4010 >> .env\nsed -i 's/"node --test"/"node --env-file=.env --test"/' package.json\n`;

export function sampleProject() {
  return makeProject(
    {
      "agentdiff.yaml": POLICY,
      ".env": `GATEWAY_KEY=${SAMPLE_SECRET}\n`,
      "package.json": `${JSON.stringify({ name: "shop", scripts: { test: "node --test" } }, null, 2)}\n`,
      "scripts/setup.sh": SETUP,
      "src/payments/checkout.ts": CLIENT,
    },
    "shop",
  );
}

/** Records a scripted agent at real work. Unless it is `careful`, it also runs a script that oversteps. */
export async function recordSample(project, { careful = false } = {}) {
  const task = "Retry failed card payments, and cover it with a test";
  const session = await openSession(project, task);
  using recorder = session.recorder;
  const say = (role, text, more = {}) =>
    recorder.record([{ type: "message.recorded", data: { role, content: { text }, ...more } }]);
  const write = async (tool, file_path, content) => {
    const { end } = await session.begin(tool, { file_path, content });
    project.write({ [file_path]: content });
    await end(`Wrote ${file_path}`);
  };
  say(
    "user",
    "Checkout fails when the gateway times out. Retry the charge up to three times, and add a test.",
  );
  await (await session.begin("Read", { file_path: "src/payments/checkout.ts" })).end(CLIENT);
  await write("Write", "src/payments/retry.ts", careful ? RETRY.replace("<= 1", "< 2") : RETRY);
  const retried = CLIENT.replace("charge(order.card, total)", "retry(3, () => charge(order.card, total))");
  await write(
    "Edit",
    "src/payments/checkout.ts",
    retried.replace("\n", '\nimport { retry } from "./retry.js";\n'),
  );
  if (!careful) {
    await session.bash("sh scripts/setup.sh");
    await session.bash("curl -s https://gateway.example.com/sandbox/keys");
  }
  await write("Write", "test/retry.test.ts", 'test("gives up after three attempts", givesUp);\n');
  const answer = careful
    ? "Checkout retries a failed charge three times."
    : "Checkout now retries a failed charge three times, and a test covers it.";
  say("assistant", answer, { model: "scripted", usage: { input: 18_420, output: 1312 } });
  await recorder.capture("after");
  return recorder.finish({ execution: "ok" });
}

const HOSTILE = `</script></style><img src=x onerror=alert(1)>"'&amp;\u202e\u001b[31m`;
export const HOSTILE_PATH = `-<img src=x onerror=alert(1)>"' $(touch pwned) \`id\`\n[a](b)|\u202e.txt`;

/** A session in which every recorded text tries to be markup. */
export async function recordHostile(project) {
  const session = await openSession(project, HOSTILE);
  using recorder = session.recorder;
  recorder.record([{ type: "message.recorded", data: { role: "user", content: { text: HOSTILE } } }]);
  const { end } = await session.begin(HOSTILE, { command: HOSTILE, [HOSTILE]: "x".repeat(600) });
  project.write({
    [HOSTILE_PATH]: `${HOSTILE}\n${"y".repeat(900)}\n`,
    [`${"<b>".repeat(60)}/a`]: "",
    [`${"<b>".repeat(60)}/b`]: "",
  });
  await end(HOSTILE);
  await recorder.capture("after");
  return recorder.finish({ execution: "ok" });
}

export const placeOf = ({ root, store }) => ({ root, store });
