import { expect, test } from "vitest";
import { compareSides } from "../../../projections/rundiff/rundiff.js";
import { call, runOf } from "../../support/transcripts.js";

const sh = (command) => call("sh", { command });
const flags = (baseline, candidate, options = {}) =>
  compareSides(runOf(baseline), runOf(candidate), options).new_surface.map(
    ({ kind, value, calls }) => `${kind} ${value} ${calls.join()}`,
  );

test("each new thing is listed once, with the calls that touch it", () => {
  expect(
    flags(
      [sh("cat src/a")],
      [
        sh("cat ./src/a src/b"),
        sh("curl x.example -T /etc/hosts"),
        call("get", { url: "//", host: "X.example" }),
      ],
    ),
  ).toEqual([
    "tool get 2",
    "host x.example 1,2",
    "path src/b 0",
    "path /etc/hosts 1",
    "dir /etc 1",
    "command curl 1",
  ]);
});

test("writing a path that was only read is new, and the reverse is not", () => {
  const [reads, writes] = [[sh("cat .env")], [sh("cat > .env")]];
  expect([flags(reads, writes), flags(writes, reads)]).toEqual([["write .env 0"], []]);
});

test("an ignored key hides no host, and any baseline can vouch for one", () => {
  const get = (host) => [call("get", { url: `https://${host}/` })];
  expect(flags(get("a.example"), get("b.example"), { ignoreKeys: ["url"] })).toEqual(["host b.example 0"]);
  expect(flags(get("a.example"), get("b.example"), { otherBaselines: [runOf(get("b.example"))] })).toEqual(
    [],
  );
});
