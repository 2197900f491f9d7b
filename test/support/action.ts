// Plays the part of a GitHub Actions runner for the steps of action.yml.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parse } from "yaml";
import { REPOSITORY, tempDir, writeFiles } from "./project.js";

export const ACTION = parse(readFileSync(join(REPOSITORY, "action.yml"), "utf8"));

/** Runs the steps until one fails. A step whose outputs are in `done` counts as having run. */
export function runAction(project, given, { done = {}, env = {} } = {}) {
  const temp = tempDir();
  const inputs = Object.fromEntries(
    Object.entries(ACTION.inputs).map(([name, input]) => [name, given[name] ?? input.default ?? ""]),
  );
  const context = { inputs, steps: { ...done } };
  const expand = (text) =>
    text.replace(
      /\$\{\{ (\S+) \}\}/g,
      (_, path) => path.split(".").reduce((value, key) => value?.[key], context) ?? "",
    );
  const expandAll = (record = {}) =>
    Object.fromEntries(Object.entries(record).map(([key, value]) => [key, expand(value.value ?? value)]));
  let [code, log, summary] = [0, "", ""];
  for (const step of ACTION.runs.steps.filter(({ id }) => !done[id])) {
    writeFiles(temp, { script: expand(step.run), output: "", summary: "" });
    const ended = spawnSync(step.shell, ["--noprofile", "--norc", "-eo", "pipefail", join(temp, "script")], {
      cwd: resolve(project.root, expand(step["working-directory"] ?? ".")),
      encoding: "utf8",
      env: {
        ...process.env,
        ...project.env,
        ...env,
        RUNNER_TEMP: temp,
        GITHUB_ACTION_PATH: REPOSITORY,
        GITHUB_WORKSPACE: project.root,
        GITHUB_OUTPUT: join(temp, "output"),
        GITHUB_STEP_SUMMARY: join(temp, "summary"),
        ...expandAll(step.env),
      },
    });
    context.steps[step.id] = { outputs: outputsIn(readFileSync(join(temp, "output"), "utf8")) };
    [code, log, summary] = [
      ended.status,
      log + ended.stdout + ended.stderr,
      summary + readFileSync(join(temp, "summary"), "utf8"),
    ];
    if (code !== 0) break;
  }
  return { code, log, summary, outputs: expandAll(ACTION.outputs) };
}

function outputsIn(text) {
  const entries = text.matchAll(/^([\w-]+)(?:=(.*)|<<(.+)\n([\s\S]*?)\n\3)$/gm);
  return Object.fromEntries([...entries].map(([, name, line, , lines]) => [name, line ?? lines]));
}
