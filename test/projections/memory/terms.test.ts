import { expect, test } from "vitest";
import { commandLine } from "../../../projections/memory/commands.js";
import { wordsIn } from "../../../projections/memory/terms.js";

const terms = (text) => wordsIn(text).map(({ term }) => term);

test.each([
  ["parseHTTPHeader", "parse_http_header"],
  ["retries", "Retrying"],
  ["the login is timing out", "login timeouts"],
  ["added", "adds"],
  ["café", "CAFE"],
  ["virtualise", "virtualized"],
  ["src/auth/token.ts", "src auth token.ts"],
])("%s has the terms of %s", (a, b) => {
  expect(terms(a)).toEqual(terms(b));
  expect(terms(a)).not.toEqual([]);
});

test("an identifier is found whole and by its parts, and unspaced scripts by pairs", () => {
  expect(terms("useFocusTrap")).toEqual(["use", "focus", "trap", "usefocustrap"]);
  expect(terms("修复登录超时")).toEqual(expect.arrayContaining(terms("登录")));
});

test.each([
  "echo X=plainvalue>.env",
  "cat <<EOF > config/.env.local\nplainvalue\nEOF",
  `python -c "open('certs/a.pem','w').write('plainvalue')"`,
])("a command that names a sensitive file keeps only its program: %s", (command) => {
  expect(commandLine(command)).toBe(
    `${command.split(" ")[0]} [arguments withheld: they name a sensitive file]`,
  );
});

test("other commands are kept as a shell would read them", () => {
  expect(commandLine(["cp", ".env.example", "a b"])).toBe("cp .env.example 'a b'");
});
