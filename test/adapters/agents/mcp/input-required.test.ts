import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, test } from "vitest";
import { findProject, readEvents } from "../../../../adapters/index.js";
import { foldRun } from "../../../../journal/run/run.js";
import { stepsOf } from "../../../../projections/runs/steps.js";
import { AGENTDIFF, makeProject } from "../../../support/project.js";

test("a call that waits for the user's input is one step, and one that is never resumed is abandoned", async () => {
  const made = makeProject();
  const client = new Client(
    { name: "test", version: "1" },
    { capabilities: { elicitation: {} }, versionNegotiation: { mode: { pin: "2026-07-28" } } },
  );
  let asked = 0;
  client.setRequestHandler("elicitation/create", () => {
    if (++asked > 1) throw new Error("The user left.");
    return { action: "accept", content: {} };
  });
  const server = [process.execPath, join(import.meta.dirname, "asking-server.mjs")];
  const args = [AGENTDIFF, "mcp", "proxy", "--", ...server];
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, cwd: made.root, env: made.env }),
  );
  await client.callTool({ name: "write_file", arguments: { path: "a" } });
  await expect(client.callTool({ name: "write_file", arguments: { path: "b" } })).rejects.toThrow();
  await client.close();
  const steps = stepsOf(foldRun(readEvents(findProject(made), "latest")));
  expect(steps.map(({ status, changes }) => [status, ...changes.map(({ path }) => path)])).toEqual([
    ["ok", "a"],
    ["abandoned"],
  ]);
});
