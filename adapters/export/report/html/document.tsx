import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { ComponentChildren } from "preact";
import { renderToString } from "preact-render-to-string";
import { PRODUCT_VERSION } from "../../../../journal/base/version.js";

const STYLE_SHEETS = ["theme", "base", "parts", "overview", "record", "files", "diff", "comparison"];

/** A whole document. Its policy admits the one style sheet and the one script, and no request at all. */
export function renderDocument(title: string, subject: ComponentChildren, main: ComponentChildren): string {
  const style = STYLE_SHEETS.map((name) => readAsset(`${name}.css`)).join("");
  const script = readAsset("enhance.js");
  const policy = [
    "default-src 'none'",
    `style-src 'sha256-${hash("sha256", style, "base64")}'`,
    `script-src 'sha256-${hash("sha256", script, "base64")}'`,
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
  ].join("; ");
  const document = (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="generator" content="AgentDiff Journal" />
        <meta http-equiv="Content-Security-Policy" content={policy} />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        {/* The empty icon keeps a browser from asking the server for one. */}
        <link rel="icon" href="data:," />
        <title>{title} · AgentDiff Journal</title>
        <style dangerouslySetInnerHTML={{ __html: style }} />
      </head>
      <body>
        <header class="masthead">
          <b>AgentDiff Journal</b> <span>{subject}</span>
        </header>
        <main>{main}</main>
        <footer>
          Made by AgentDiff Journal {PRODUCT_VERSION}. Known secrets are masked. This page is not signed: to
          check the evidence itself, use <code>agentdiff verify</code>.
          <span id="announcement" class="unseen" role="status" />
        </footer>
        <script dangerouslySetInnerHTML={{ __html: script }} />
      </body>
    </html>
  );
  return `<!doctype html>${renderToString(document)}\n`;
}

/** A browser hashes the text after it has turned CRLF into LF, and a checkout may have either. */
function readAsset(name: string): string {
  return readFileSync(new URL(`assets/${name}`, import.meta.url), "utf8").replaceAll("\r\n", "\n");
}
