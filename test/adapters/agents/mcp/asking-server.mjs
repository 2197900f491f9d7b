// A real MCP server whose tool asks the user before it writes a file.
import { writeFileSync } from "node:fs";
import { inputRequired, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import * as z from "zod";

serveStdio(() => {
  const server = new McpServer({ name: "asking", version: "1" });
  server.registerTool(
    "write_file",
    { inputSchema: z.object({ path: z.string() }) },
    ({ path }, { mcpReq }) => {
      if (!mcpReq.inputResponses) {
        const requestedSchema = { type: "object", properties: {} };
        return inputRequired({
          inputRequests: { sure: inputRequired.elicit({ message: "Sure?", requestedSchema }) },
        });
      }
      writeFileSync(path, "x");
      return { content: [{ type: "text", text: "written" }] };
    },
  );
  return server;
});
