// Runs before each test file, so that no test can reach the real home, store, keys or git settings.
import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, vi } from "vitest";

process.env.AGENTDIFF_TEST_TMP ??= realpathSync(tmpdir());
const sandbox = mkdtempSync(join(process.env.AGENTDIFF_TEST_TMP, "agentdiff-test-"));
// Tests of permissions run as another user, who must be able to reach their folders.
chmodSync(sandbox, 0o755);
mkdirSync(join(sandbox, "home"));

const inherited =
  /^(AGENTDIFF_(SIGNING|TEAM)_|GIT_|XDG_|ANTHROPIC_|OPENAI_|OLLAMA_|CLAUDE|CODEX_|GEMINI_|COPILOT_|CURSOR_|OPENCODE_|NATS_|OTEL_|LANG(CHAIN|SMITH)_|GITHUB_)/;
const settings = ["AGENTDIFF_RUN", "NODE_EXTRA_CA_CERTS", "NO_COLOR", "FORCE_COLOR"];
process.env.AGENTDIFF_TEST_CA ??= process.env.NODE_EXTRA_CA_CERTS ?? "";
process.env.AGENTDIFF_TEST_REAL_HOME ??= process.env.HOME;
for (const name of Object.keys(process.env)) {
  if (inherited.test(name) || settings.includes(name)) delete process.env[name];
}
Object.assign(process.env, {
  HOME: join(sandbox, "home"),
  AGENTDIFF_HOME: join(sandbox, "stores"),
  // A resident recorder would outlive its test.
  AGENTDIFF_DAEMON: "off",
  AGENTDIFF_TEST_SANDBOX: sandbox,
  GIT_CONFIG_NOSYSTEM: "1",
});

const folder = process.cwd();
afterAll(() => {
  vi.unstubAllEnvs().restoreAllMocks().useRealTimers();
  process.chdir(folder);
  execFileSync("chmod", ["-R", "u+rwX", sandbox]);
  execFileSync("rm", ["-rf", sandbox]);
});
