import { generateKeyPairSync } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { redactArgv, redactJsonText, redactText } from "../../../journal/secrets/redact.js";
import { leaks, secretForms } from "../../support/secret-forms.mjs";

// Made-up tokens, put together here so that no scanner takes this file for a leak.
const random = (length) => "a1B2c3D4e5F6g7H8".repeat(8).slice(0, length);
const GITHUB = `ghp_${random(36)}`;
const TOKENS = [
  GITHUB,
  `github_pat_${random(22)}_${random(59)}`,
  `sk-ant-api03-${random(40)}-_${random(20)}`,
  `sk-proj-${random(48)}`,
  `sk-${random(48)}`,
  `AKIA${random(16).toUpperCase()}`,
  `AIza${random(35)}`,
  `xoxb-1234-5678-${random(24)}`,
  `sk_live_${random(24)}`,
  `glpat-${random(20)}`,
  `npm_${random(36)}`,
  `hf_${random(34)}`,
  `eyJ${random(20)}.eyJ${random(30)}.${random(43)}`,
];

// The secret stands between « and ».
const MARKED = [
  "API_KEY=«abc» npm start",
  "export DB_PASSWORD=«p@ss(w&rd;1»\nPORT=80",
  "PGPASSWORD=«hunter2» psql; ls",
  "env SMTP_PASS='«two words»' mail",
  "SECRET_KEY_BASE=«abcdef»\r\nA=1",
  `STRIPE_KEY=«${random(24)}»`,
  `AWS_SECRET_ACCESS_KEY=«${random(20)}/+${random(18)}»`,
  `aws_secret_access_key = «${random(40)}»`,
  "//registry.example/:_authToken=«abc-def»",
  "deploy --token «hunter2» --verbose",
  'deploy --api-key="«a \\" b»" now',
  'const password = "«hunter2»";',
  'const apiKey: string = "«hunter2»";',
  "connect(user='bob', password='«hunter2»')",
  'os.environ["API_TOKEN"] = "«abc»"',
  "db:\n  password: «postgres»\n  user: bob",
  "log in with password: «hunter2» please",
  "environment:\n  DB_PASSWORD: «LetMeIn»\n",
  'Set-Cookie: «id="a b"; Path=/»',
  "deploy --set-env-vars A=1,DB_PASSWORD=«abc»,B=2",
  "my password is «hunter2»",
  `use the token «${random(32)}».`,
  '{"client_secret" : "«abc»", "cut short',
  '{"args":"{\\"password\\":\\"«abc»\\"}", "cut short',
  '{"password": "«cut sho»',
  "psql postgres://bob:«p@ss:w»@db.example:5432/app",
  "redis://:«hunter2»@cache.example",
  `git clone https://«${random(40)}»@host.example/r.git`,
  "curl 'https://api.example/v1?a=1&access_token=«abc»&b=2'",
  `https://api.example/v1?key=«${random(32)}»`,
  'curl -H "Authorization: Bearer «abc.def»" https://api.example',
  "Authorization: Basic «Ym9iOmh1bnRlcjI=»",
  "curl -H 'X-Api-Key: «abcdef»' api.example",
  "Cookie: «a=1; session=abc»\nHost: api.example",
  "curl -s -u bob:«hunter2» api.example",
  "mysql -u root -p«hunter2» app",
  "sshpass -p '«a b»' ssh -p 22 host.example",
  "https://hooks.slack.com/services/«T0/B0/abc»",
  '\ufeffname,password,note\r\n"Doe, J",«walnuttundra»,a\r\nb,"«a,b,c,d»",\r\nc,,none',
  "     1\tpassword,user\n     2\t«walnuttundra»,bob",
  "| user | token |\n|---|---|\n| bob | «Violin16Ckqd» |\n| eve | revoked |",
  'new Sequelize("shop", "app", "«Violin17Ckqd»")',
  `a\\n«${GITHUB}»`,
  ...TOKENS.map((token) => `found «${token}», twice («${token}»)`),
];
const plain = (marked) => marked.replace(/[«»]/g, "");
const masked = (marked) => marked.replace(/«[^»]*»/g, "[REDACTED]");

const ORDINARY = [
  "const token = getToken()",
  "import {\n  user, password,\n  hostname, database,\n} from 'x';",
  "| Token | Meaning |\n|---|---|\n| `sha256sum` | A hash |",
  'expect(encode(a)).toBe("dGhlIHF1aWNrIGJyb3duIGZveDEy")',
  'new Decoder("Utf16LittleEndian")',
  'printk("token=%d] cookie=%u:%llu password: 0x%X")',
  "return { user: u, pass: p } ?? { user: user, pass: pass };",
  "CONFIG_DEBUG_CREDENTIALS=y",
  "Each key is identified by 'format'.",
  "echo hello | base64; echo aGVsbG8x | base64 -d",
  "USER=bob\nPWD=/home/bob",
  "u32 token = conn->local_token;",
  "\tcookie = dma_cookie_assign(tx);\n\ttoken = next_token;\n\treq->key = key | 0x10;",
  "def f(new_password):\n    password = new_password\n    token = current\n",
  "func Logon(name *uint16, password *uint16) error",
  "    --- PASS: TestVet/5 (0.07s)",
  'label = { password: "Enter your password" }',
  'InvalidToken = "invalid_token"',
  '"pbkdf2-password": "1.2.1"',
  "POSTGRES_PASSWORD_FILE=/run/secrets/db",
  "docker run --name mysql -p3306:3306 -u root -p 8080:80 mysql",
  "sudo -u bob mkdir -p build && journalctl -u nginx -p err",
  "echo hello | docker build - && cat /etc/passwd | grep bob",
  'echo "$TOKEN" | docker login -u bob --password-stdin',
  "Fix the token refresh\n3f786850e387550fdab836ed7e6dc881de23001b Add tests",
  "env:\n  - name: DB_PASSWORD\n    valueFrom:\n      secretKeyRef:\n        name: db\n        key: password",
  "<password>${env.DB_PASSWORD}</password>",
  "const token = await fetchToken(user);",
  "max_tokens: 100",
  "password: string",
  "interface A {\n  secret: Uint8Array\n  token: Token\n  password?: string;\n}",
  "this.password = password;",
  "token = tokens[0]",
  "secret = config.secret",
  "connect(password=password, token=args.token)",
  'api_key=os.environ["API_KEY"]',
  'API_KEY = os.getenv("API_KEY")',
  "apiKey: process.env.API_KEY,",
  'if (token === "abc" || token == other) return;',
  'input("Password: ") or input("Again: ")',
  'url + "?token=" + token + "&a=1"',
  'type={shown ? "password" : "text"}',
  "<Login token={token} />",
  'fetch(url, { credentials: "include" })',
  "Authorization: `Bearer ${token}`",
  'curl -H "Authorization: Bearer $TOKEN" -u "bob:$PASSWORD" api.example',
  "token: ${{ secrets.GITHUB_TOKEN }}",
  "id-token: write",
  "API_KEY=<your-key>",
  "API_KEY=\nPORT=80",
  "TOKEN=$(cat file)",
  "PWD=/home/bob",
  'GRANT_REFRESH_TOKEN = "refresh_token"',
  'user_pass = "%s:%s" % (user, password)',
  "--- PASS: TestParser2",
  'STORAGE_KEY = "todos"',
  "docker login --password-stdin -u bob",
  "psql --no-password app",
  "mkdir -p build && ssh -p 22 host.example && mysql -p app",
  "  --token TOKEN   the token to use",
  "Unexpected token: the parser gave up",
  "https://host.example:8080/a@b ssh://git@host.example/r",
  "task-management-system-for-everyone and sk-learn",
  "commit 3f786850e387550fdab836ed7e6dc881de23001b",
  'pem.startsWith("-----BEGIN PRIVATE KEY-----") && pem.endsWith("-----END PRIVATE KEY-----")',
];

describe("text", () => {
  test.each(MARKED)("hides the secret in %j", (marked) => {
    expect(redactText(plain(marked))).toBe(masked(marked));
    expect(redactText(masked(marked))).toBe(masked(marked));
  });

  test.each(ORDINARY)("leaves %j alone", (text) => {
    expect(redactText(text)).toBe(text);
  });

  test("hides a private key, whole or cut short, and keeps the public one", () => {
    const { privateKey, publicKey } = generateKeyPairSync("ec", {
      namedCurve: "P-256",
      privateKeyEncoding: { type: "pkcs8", format: "pem" },
      publicKeyEncoding: { type: "spki", format: "pem" },
    });
    const begin = "-----BEGIN PRIVATE KEY-----\n[REDACTED]";
    expect(redactText(privateKey + publicKey)).toBe(`${begin}\n-----END PRIVATE KEY-----\n${publicKey}`);
    expect(redactText(privateKey.slice(0, 120))).toBe(begin);
  });

  // A pattern that is quadratic would need a minute for one of these.
  test.each([
    "token=",
    "token=a(",
    "://a:",
    "://a:b",
    "eyJ-",
    "<password ",
    "password is ",
    "a,password\n",
    "password,",
    'f("aB3dE6gH9"),',
    "-----BEGIN PRIVATE KEY-----",
    "a",
    '["',
  ])("gets through %j repeated", (unit) => {
    const text = `${unit.repeat(600_000 / unit.length)}\n${GITHUB}`;
    expect(redactJsonText(text).slice(-10)).toBe("[REDACTED]");
  });
});

describe.each(["tuned", "held-out"])("the %s forms", (name) => {
  const forms = secretForms(name);

  test("are masked in text and in a tool call", () => {
    const leaked = forms.filter(({ text, secret }) =>
      [redactText(text), redactJsonText(JSON.stringify({ command: text }))].some((masked) =>
        leaks(masked, secret),
      ),
    );
    if (name === "tuned") expect(leaked.map(({ form }) => form)).toEqual([]);
    else expect(leaked.length).toBeLessThan(forms.length * 0.05);
  });

  test("are masked alike with Windows line ends, and amid other lines", () => {
    for (const { text, secret } of forms.filter((form) => !leaks(redactText(form.text), form.secret)))
      expect
        .soft(leaks(redactText(`it's here:\n${text}\nthe end\n`.replaceAll("\n", "\r\n")), secret), text)
        .toBe(false);
  });
});

// The shell parser is slower than a pattern, so these are shorter.
test.each(["curl -u ", "curl $(", "mysql '", 'curl","', "sudo <<a\n"])(
  "gets through the command %j repeated",
  (unit) => {
    expect(redactText(`${unit.repeat(30_000 / unit.length)}\n\n${GITHUB}`).slice(-10)).toBe("[REDACTED]");
  },
);

describe("argv", () => {
  test.each([
    [["deploy", "--token", "«two words»", "--verbose"]],
    [["deploy", "--token", "«A=b»"]],
    [["deploy", "--password=«a b;c»", "--max-tokens", "100", "--token-file", "t.txt"]],
    [["deploy", "--token", "--verbose", "--password=«--a b»"]],
    [["env", "API_KEY=«a(b»", "DEBUG=1", "node"]],
    [["env", "DB_PASSWORD=«two words»", "node"]],
    [["sh", "-c", "API_KEY=«abc» npm start"]],
    [["curl", "-H", "Authorization: Bearer «abc»", "-u", "bob:«a b»", "-d", '{"password":"«x»","n":1}']],
    [["/usr/bin/mysql", "-p«hunter2»", "app"]],
    [["mkdir", "-p", "build"]],
    [["java", "-Ddb.password=«abc»", `--url=https://bob:«abc»@host.example`, `«${GITHUB}»`]],
  ])("%j", (argv) => {
    expect(redactArgv(argv.map(plain))).toEqual(argv.map(masked));
    expect(redactArgv(argv.map(masked))).toEqual(argv.map(masked));
  });
});

describe("JSON", () => {
  test.each([
    '{ "z": 9007199254740993, "2": 1.0, "password" :"«a\\"b»", "1": "\\u00e9\\/" }',
    '{"pass\\u0077ord":"«abc»"}',
    '{"command":"\\u00e9\\ud800\\nAPI_KEY=«abc» npm start\\/"}',
    '{"body":"{\\"id\\":9007199254740993,\\"apiKey\\":\\"«abc»\\"}"}',
    '{"headers":{"Authorization":"Bearer «abc»","Accept":"*/*"}}',
    '{"api_keys":["«a»","«b»"],"next":"c"}',
    '{"env":[{"name":"DB_PASSWORD","value":"«abc»"},{"name":"PORT","value":"80"}]}',
    '["deploy","--token","«abc»","now"]',
    '{"command":["mysql","-p«abc»","app"]}',
    `{"«${GITHUB}»":true}`,
    '{"max_tokens":100,"token":7,"nextPageToken":"abc","password":{"type":"string"},"secret":null,"key":"Enter"}',
    "not JSON: API_KEY=«abc»",
  ])("%s", (marked) => {
    expect(redactJsonText(plain(marked))).toBe(masked(marked));
  });

  test("a numeric password becomes a string, at any depth", () => {
    const wrap = (password) => JSON.stringify({ body: JSON.stringify({ password }), password });
    expect(redactJsonText(wrap(123456))).toBe(wrap("[REDACTED]"));
  });

  test("a secret is found however often it was quoted", () => {
    let [text, expected] = ['{"password":"abc"}', '{"password":"[REDACTED]"}'];
    for (let depth = 0; depth < 10; depth++) {
      [text, expected] = [JSON.stringify([text]), JSON.stringify([expected])];
      expect(redactJsonText(text)).toBe(expected);
    }
  });
});

describe("for any mix of secrets, code and punctuation", () => {
  const piece = fc.oneof(
    fc.constantFrom(...MARKED.map(plain), ...ORDINARY),
    fc.constantFrom("token", "--password", "=", ": ", '"', "'", "\\", "\n", " ", "é", "\ud800", "[REDACTED]"),
  );
  const text = fc.array(piece, { maxLength: 6 }).map((pieces) => pieces.join(""));

  test("redacting twice changes nothing more", () => {
    fc.assert(
      fc.property(text, fc.array(text, { maxLength: 4 }), (line, argv) => {
        expect(redactText(redactText(line))).toBe(redactText(line));
        expect(redactArgv(redactArgv(argv))).toEqual(redactArgv(argv));
      }),
      { numRuns: 200 },
    );
  });

  test("JSON stays valid, and its strings read as if each were redacted alone", () => {
    fc.assert(
      fc.property(text, fc.jsonValue(), (line, other) => {
        const redacted = redactJsonText(JSON.stringify({ line, other }));
        expect(JSON.parse(redacted).line).toBe(redactJsonText(line));
        expect(redactJsonText(redacted)).toBe(redacted);
      }),
      { numRuns: 200 },
    );
  });
});
