import type { Command } from "commander";

export function register(program: Command): void {
  program.command("mcp").description("work with Model Context Protocol clients and servers");
}
