// The page's server: who may ask, and how. It knows nothing of journals. The build bundles it with its packages.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { type Context, Hono, type MiddlewareHandler } from "hono";
import { bearerAuth } from "hono/bearer-auth";
import { bodyLimit } from "hono/body-limit";
import { secureHeaders } from "hono/secure-headers";
import { streamText } from "hono/streaming";
import open from "open";

const LOOPBACK = "127.0.0.1";
const LARGEST_BODY = 64 * 1024;
const FILES = {
  "/": ["index.html", "text/html; charset=utf-8"],
  "/page.js": ["page.js", "text/javascript; charset=utf-8"],
  "/page.css": ["page.css", "text/css; charset=utf-8"],
  "/icon.svg": ["icon.svg", "image/svg+xml"],
} as const;

export interface Reply {
  status: 200 | 400 | 404 | 500;
  body: object;
}

/** What the server answers with. `input` is JSON text, as it came. */
export interface Site {
  /** Answers a GET, and so changes nothing. */
  query(name: string, input: string): Promise<Reply>;
  act(name: string, input: string): Promise<Reply>;
  /** Sends a line for each change, until the function that it returns is called. */
  subscribe(send: (line: string) => void): () => void;
}

export interface Listener {
  /** The page's address, with its token. */
  url: string;
  openBrowser(): Promise<void>;
  close(): Promise<void>;
}

/** Serves on the loopback interface. Port 0 takes a free one. */
export async function listen(site: Site, port: number): Promise<Listener> {
  const server = createServer().listen(port, LOOPBACK);
  await once(server, "listening");
  const address = server.address();
  const bound = typeof address === "object" && address ? address.port : port;
  const [token, tickets] = [secret(), new Set<string>()];
  const answer = getRequestListener(application(site, bound, token, tickets).fetch);
  server.on("request", (request, response) => void answer(request, response));
  return {
    url: `http://${LOOPBACK}:${bound}/?token=${token}`,
    // Other users can read a browser's command line, so it gets a ticket that works once.
    async openBrowser() {
      const ticket = secret();
      tickets.add(ticket);
      await open(`http://${LOOPBACK}:${bound}/?ticket=${ticket}`);
    },
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

function application(site: Site, port: number, token: string, tickets: Set<string>): Hono {
  const app = new Hono();
  const send = (context: Context, { status, body }: Reply): Response => context.json(body, status);
  app.use(strictHeaders, ownOriginOnly(port), bodyLimit({ maxSize: LARGEST_BODY }));
  for (const [path, [name, type]] of Object.entries(FILES)) {
    const text = readFileSync(new URL(`web/${name}`, import.meta.url), "utf8");
    app.get(path, (context) => context.body(text, 200, { "Content-Type": type }));
  }
  app.post("/ticket", async (context) =>
    tickets.delete(await context.req.text()) ? context.text(token) : context.text("Unauthorized", 401),
  );
  app.use("/api/*", bearerAuth({ token }));
  app.get("/api/live", (context) =>
    streamText(context, async (stream) => {
      const stop = site.subscribe((line) => void stream.writeln(line));
      const aborted = new Promise<void>((resolve) => stream.onAbort(resolve));
      await stream.writeln("");
      await aborted;
      stop();
    }),
  );
  app.get("/api/:name", async (context) =>
    send(context, await site.query(context.req.param("name"), context.req.query("input") ?? "{}")),
  );
  app.post("/api/:name", async (context) =>
    send(context, await site.act(context.req.param("name"), await context.req.text())),
  );
  return app;
}

const strictHeaders = secureHeaders({
  strictTransportSecurity: false,
  xFrameOptions: "DENY",
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    scriptSrc: ["'self'"],
    styleSrc: ["'self'"],
    imgSrc: ["'self'"],
    connectSrc: ["'self'"],
    baseUri: ["'none'"],
    formAction: ["'none'"],
    frameAncestors: ["'none'"],
    requireTrustedTypesFor: ["'script'"],
  },
});

/** Another site's page may send requests here, or point a name of its own at this address. */
function ownOriginOnly(port: number): MiddlewareHandler {
  const hosts = [LOOPBACK, "localhost"].map((name) => new URL(`http://${name}:${port}`).host);
  return async (context, next) => {
    const { host = "", origin = `http://${host}` } = context.req.header();
    if (!hosts.includes(host) || origin !== `http://${host}`)
      return context.text(`This server answers only its own page, at http://${hosts[0]}.`, 403);
    context.header("Cache-Control", "no-store");
    return await next();
  };
}

function secret(): string {
  return randomBytes(24).toString("base64url");
}
