// What any release wrote opens in this one. If this fails, mend the code: the fixtures never change.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import Ajv from "ajv";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import * as agentdiff from "../../adapters/index.js";
import { readEnvelopes } from "../../adapters/library/runs/events.js";
import { openProject } from "../../adapters/system/open-project.js";
import { PRODUCT_VERSION } from "../../journal/base/version.js";
import { EVENT_SCHEMAS } from "../../journal/events/catalog.js";
import { makeProject, REPOSITORY } from "../support/project.js";
import { unpackFolder, workingFiles } from "./archive.mjs";

const FIXTURES = join(REPOSITORY, "test/fixtures");
const releases = readdirSync(FIXTURES).filter((name) => /^\d+\.\d+\.\d+(-\w+)?$/.test(name));
const schema = JSON.parse(readFileSync(join(REPOSITORY, "docs/schemas/events.json"), "utf8"));
const validate = new Ajv().compile(schema);
const isValidEvent = (event) => validate(event) === true;

test("this release has left its fixtures", () => {
  expect(releases).toContain(PRODUCT_VERSION);
});

describe.each(releases)("what %s wrote", (release) => {
  const file = (name) => join(FIXTURES, release, name);
  const text = brotliDecompressSync(readFileSync(file("store.json.br"))).toString();
  const saved = JSON.parse(text, (key, value) => (key === "schema_version" ? undefined : value));
  const { command, session, said } = saved;
  const trust = [file("signer.pub")];

  function open() {
    const { root, store } = makeProject();
    unpackFolder(saved.tree, root);
    unpackFolder(saved.stores, store);
    const project = agentdiff.findProject({ root, store });
    agentdiff.relinkStore(project, saved.root);
    return project;
  }

  const tell = (project) => ({
    runs: agentdiff.listRuns(project),
    result: agentdiff.inspectRun(project, command).result,
    diff: agentdiff.diffRun(project, command),
    steps: agentdiff.listSteps(project, session),
    blame: agentdiff.blame(project, "src/lexer.py"),
    head: agentdiff.verify(project).head,
  });

  test("verifies, and tells the same story before and after a replay", () => {
    const project = open();
    expect(agentdiff.verify(project)).toMatchObject({ ok: true, issues: [] });
    expect(agentdiff.verify(project, session, { trust })).toMatchObject({ ok: true, trusted: true });
    // The project was relinked, so a release that lists the root now lists the new one.
    const story = {
      ...said,
      runs: said.runs.map((run) => (run.root ? { ...run, root: project.root } : run)),
    };
    expect(tell(project)).toMatchObject(story);
    expect(agentdiff.replayStore(project).runs).toBe(said.runs.length);
    expect(tell(project)).toMatchObject(story);
  });

  test("has events that parse alike with compiled schemas, as those of a long run do", () => {
    using store = openProject(open());
    const events = store.runIds().flatMap((run) => store.journal.read(run));
    const types = new Set(events.map(({ type }) => type));
    expect(types.size).toBeGreaterThan(8);
    for (const type of types) {
      const own = events.filter((event) => event.type === type).map(({ data }) => data);
      const compiled = z.compile(EVENT_SCHEMAS[type]);
      expect(own.map((data) => compiled.parse(data))).toStrictEqual(own);
    }
  });

  test("rolls back a step, the session and the command, with its sensitive file", async () => {
    const project = open();
    await agentdiff.rollback(project, session, { undo: { step: 2 } });
    expect(readFileSync(join(project.root, "src/lexer.py"), "utf8")).toBe("lex\n");
    await agentdiff.rollback(project, session, { undo: { toStep: 0 } });
    expect(workingFiles(project.root)).toEqual(saved.beforeSession);
    await agentdiff.rollback(project, command, { undo: "all" });
    expect(workingFiles(project.root)).toEqual(saved.beforeCommand);
    expect(readFileSync(join(project.root, ".env"), "utf8")).toBe("API_KEY=not-a-real-key\n");
    expect(agentdiff.verify(project).ok).toBe(true);
  });

  test("has only events that are understood, and that fit the published schema, as do new ones", async () => {
    const project = open();
    await agentdiff.rollback(project, session, { undo: "all" });
    const runs = agentdiff.listRuns(project).map(({ run_id }) => run_id);
    expect(
      runs.flatMap((run) => agentdiff.readEvents(project, run)).filter(({ type }) => type === "unknown"),
    ).toEqual([]);
    const events = ["store", ...runs]
      .flatMap((run) => readEnvelopes(project, run).lines)
      .map((line) => JSON.parse(line));
    expect(events.filter((event) => !isValidEvent(event))).toEqual([]);
    const accepting = (data) =>
      events.filter((event) => isValidEvent({ ...event, data })).map(({ type }) => type);
    // Providers differ in what they count, so each count of a usage report is optional. The others need no field.
    const needNoField = ["run.paused", "run.resumed", "work.accepted"];
    expect(accepting({}).filter((type) => !needNoField.includes(type))).toEqual(["usage.reported"]);
    expect(accepting({ input: "12" }).filter((type) => !needNoField.includes(type))).toEqual([]);
    if (release !== PRODUCT_VERSION) return;
    // Only the repair of a damaged store writes these two.
    const missing = Object.keys(EVENT_SCHEMAS)
      .sort()
      .filter((type) => !events.some((event) => event.type === type));
    expect(missing).toEqual(["run.lost", "run.salvaged"]);
  });

  test("the capsule verifies and imports", () => {
    const capsule = file("run.capsule");
    expect(agentdiff.verifyCapsule(capsule, { trust })).toMatchObject({
      ok: true,
      signed: true,
      trusted: true,
    });
    const project = agentdiff.findProject(makeProject());
    agentdiff.importCapsule(project, capsule, { trust });
    expect(agentdiff.inspectRun(project, command).result.blast_radius).toMatchObject(
      said.result.blast_radius,
    );
    const patchOf = ({ files }) => files.find(({ path }) => path === "src/parser.py").patch;
    expect(patchOf(agentdiff.diffRun(project, command))).toBe(patchOf(said.diff));
  });
});
