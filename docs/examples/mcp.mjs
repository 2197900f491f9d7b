// Run this in an empty folder, with agentdiff and mcp-server-filesystem on the PATH.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { createMcpHook } from "agentdiff-journal/mcp";

// The hook only decides.
const hook = await createMcpHook();
console.log(`hook: ${hook.evaluate("send_email", { to: "a@example.com" }).rule}`);

// The proxy decides, records, and stands where the server stood.
const client = new Client({ name: "example", version: "1.0.0" });
const args = ["mcp", "proxy", "--", "mcp-server-filesystem", "."];
await client.connect(new StdioClientTransport({ command: "agentdiff", args, env: process.env }));
for (const path of ["notes.md", ".env"]) {
  const { isError } = await client.callTool({ name: "write_file", arguments: { path, content: "Hello\n" } });
  console.log(`proxy: ${path} ${isError ? "refused" : "written"}`);
}
await client.close();
