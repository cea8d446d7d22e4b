import { randomBytes } from "node:crypto";
import { once, setMaxListeners } from "node:events";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener, type HttpBindings } from "@hono/node-server";
import { type Context, Hono, type MiddlewareHandler } from "hono";
import { etag } from "hono/etag";
import { HTTPException } from "hono/http-exception";
import { secureHeaders } from "hono/secure-headers";
import { streamSSE } from "hono/streaming";
import { timingSafeEqual } from "hono/utils/buffer";
import { getMimeType } from "hono/utils/mime";
import { shipped } from "../base/package.ts";
import { Problem } from "../base/problem.ts";
import { Catalog } from "../functions/load/catalog.ts";
import { MovedOn } from "../loop/report/stamp.ts";
import { settingsDir } from "../workspace/background.ts";
import { shownFunctions } from "./charts/functions.ts";
import type { Project } from "./project.ts";
import type { Send } from "./review/actions.ts";
import { loopRoutes } from "./review/routes.ts";
import { statelyEvents } from "./stately.ts";

type Env = { Bindings: HttpBindings };

const RETRY_MS = 1000;

const HEADERS = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: ["'self'"],
    // The inspector, at the address that the user confirms.
    frameSrc: ["http:", "https:"],
    frameAncestors: ["'none'"],
    formAction: ["'none'"],
    baseUri: ["'none'"],
  },
});

/** Requires the token. A foreign `Host` means DNS rebinding, and a foreign `Origin` means another site's script. */
const requireToken =
  (token: string): MiddlewareHandler<Env> =>
  async (c, next) => {
    const { host = "", origin = `http://${host}` } = c.req.header();
    const hosts = ["127.0.0.1", "localhost"].map((name) => `${name}:${c.env.incoming.socket.localPort}`);
    const isOurs = hosts.includes(host) && origin === `http://${host}`;
    if (isOurs && (await timingSafeEqual(c.req.path.split("/")[1] ?? "", token))) return next();
    return c.text("Use the whole address that /loop_inspect or `loopcraft view` gave.", 403);
  };

const streamToStately = (c: Context<Env>, project: Project): Response =>
  streamSSE(c, async (stream) => {
    const closed = new AbortController();
    setMaxListeners(0, closed.signal);
    stream.onAbort(() => closed.abort());
    try {
      for await (const message of statelyEvents(project, c.req.query("loop"), closed.signal))
        await stream.writeSSE({ data: JSON.stringify(message), retry: RETRY_MS });
    } catch {
      // Ignore the error, or Hono would print it over the TUI. The page reconnects by itself.
      closed.abort();
    }
  });

async function asset(c: Context<Env>, name: string): Promise<Response> {
  const file = shipped("dist", "page", name);
  if (!existsSync(file)) return c.notFound();
  return c.body(new Uint8Array(await readFile(file)), 200, { "content-type": getMimeType(name) ?? "text/plain" });
}

/** A browser sends `Origin` with every POST, so a POST without that header did not come from the page. */
const fromThePage: MiddlewareHandler<Env> = async (c, next) =>
  c.req.header("origin") ? next() : c.text("Only the page may send a command.", 403);

/** Adds an ETag to JSON, so that a poll can skip unchanged data. Files are streamed, so they get no ETag. */
const withEtag: MiddlewareHandler<Env> = async (c, next) => {
  await next();
  if (c.res.headers.get("content-type")?.startsWith("application/json")) await etag()(c, async () => {});
};

const statusOf = (error: Error): HTTPException["status"] =>
  error instanceof HTTPException ? error.status : error instanceof MovedOn ? 409 : error instanceof Problem ? 422 : 500;

const routes = (project: Project, catalog: Catalog, send: Send, token: string): Hono<Env> =>
  new Hono<Env>()
    .onError((error, c) => c.text(error.message, statusOf(error)))
    .use(HEADERS, requireToken(token), withEtag)
    .post("*", fromThePage)
    .get("/:token", (c) => c.redirect(`/${token}/`))
    .get("/:token/", (c) => asset(c, "index.html"))
    .route("/:token/loops", loopRoutes(settingsDir(project.dir), send))
    .get("/:token/functions", (c) => c.json(shownFunctions(project, catalog)))
    .get("/:token/stately", (c) => streamToStately(c, project))
    .get("/:token/:name{[\\w-][\\w.-]*}", (c) => asset(c, c.req.param("name")));

export interface Page {
  url: string;
  close(): void;
}

/** Serves the live page on a free port of loopback, under a new token. */
export async function servePage(project: Project, send: Send): Promise<Page> {
  const token = randomBytes(16).toString("base64url");
  const { fetch } = routes(project, new Catalog(project.dir), send, token);
  const server = createServer(getRequestListener(fetch, { overrideGlobalObjects: false }));
  server.on("request", () => project.onRequest?.());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/${token}/`,
    close(): void {
      server.closeAllConnections();
      server.close();
    },
  };
}
