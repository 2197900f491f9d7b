// Run this in an empty folder. The model is scripted, so it needs no key: put your own in its place.
import { writeFileSync } from "node:fs";
import { fakeModel } from "@langchain/core/testing";
import { JournalCallbackHandler, journalMiddleware } from "agentdiff-journal/langchain";
import { AIMessage, createAgent, tool } from "langchain";
import * as z from "zod";

const writeFile = tool(
  ({ path, content }) => {
    writeFileSync(path, content);
    return `Wrote ${path}`;
  },
  {
    name: "write_file",
    description: "Write a file",
    schema: z.object({ path: z.string(), content: z.string() }),
  },
);

const model = fakeModel()
  .respondWithTools([{ name: "write_file", args: { path: "notes.md", content: "# Notes\n" } }])
  .respondWithTools([{ name: "write_file", args: { path: ".env", content: "DEBUG=1\n" } }])
  .respond(new AIMessage("I wrote the notes. The policy kept me from writing .env."));

const journal = new JournalCallbackHandler({ root: ".", task: "Write the notes" });
const agent = createAgent({ model, tools: [writeFile], middleware: [journalMiddleware()] });
await agent.invoke({ messages: [{ role: "user", content: "Write the notes" }] }, { callbacks: [journal] });

console.log(`Run ${journal.runId}: ${journal.result.safety_outcome}`);
for (const { change_type, path } of journal.result.changes) console.log(`  ${change_type} ${path}`);
