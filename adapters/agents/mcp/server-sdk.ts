// The build bundles this as "#mcp-sdk". Installed, its packages would take 10 MB.
export { McpServer } from "@modelcontextprotocol/server";
export { serveStdio } from "@modelcontextprotocol/server/stdio";
