import { createReadStream, existsSync } from "node:fs";
import { basename, join } from "node:path";
import { Readable } from "node:stream";
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { FILES } from "../../base/files.ts";
import { Problem } from "../../base/problem.ts";
import { type Own, type Target, targetNamed } from "../../commands/target.ts";
import { findRepository, type Repository } from "../../git/repository.ts";
import { chartWith } from "../../loop/chart.ts";
import { readLoopIn } from "../../loop/store/read.ts";
import { sourceOfRequirement } from "../../verify/requirements/source.ts";
import { atlasOf } from "../charts/drawing.ts";
import { Actions, ButtonPress, type Send } from "./actions.ts";
import { changesOf, presentChanges } from "./changes.ts";
import { reviewOf } from "./review.ts";
import { journalOf, type Row, Rows, recordFolderOf } from "./rows.ts";

const MAX_BODY_BYTES = 200_000;

const limited = bodyLimit({
  maxSize: MAX_BODY_BYTES,
  onError: (c) => c.text(`The text is over ${MAX_BODY_BYTES} bytes. Put it in a file, and give the file's name.`, 413),
});

export interface List {
  project: string;
  loops: Row[];
  /** Why the project's own loop cannot be read. */
  problem?: string;
}

/** Streams a file from the byte `start` on. The page parses the file, so the server keeps nothing in memory. */
function fileFrom(c: Context, file: string, start: number): Response {
  if (!existsSync(file)) return c.text("That file is gone.", 404);
  const bytes = Readable.toWeb(createReadStream(file, { start }), { strategy: { highWaterMark: 1 } });
  return c.body(bytes as ReadableStream, 200, {
    "content-type": "text/plain; charset=utf-8",
    "cache-control": "no-store",
  });
}

function problemIn(dir: string): string | undefined {
  try {
    return void readLoopIn(dir, undefined);
  } catch (error) {
    return (error as Error).message;
  }
}

/** The routes that list the repository's loops, show a loop, and send a command to a loop. */
export function loopRoutes(dir: string, send: Send): Hono {
  let repository: Repository | undefined;
  const checkout = (): Repository => {
    if (!repository) throw new Problem(`${dir} is not in a git repository, so it has no loops.`);
    return repository;
  };
  const find = (name: string): Target => targetNamed(checkout(), name);
  const begun = (name: string): Own => {
    const { snapshot, ...target } = find(name);
    if (!snapshot) throw new Problem(`${name} has no loop to show.`);
    return { ...target, snapshot };
  };
  const rows = new Rows();
  const actions = new Actions(send, find);
  return new Hono()
    .use(async (_, next) => {
      // Starting a loop may have created the repository.
      repository ??= await findRepository(dir);
      await next();
    })
    .get("/", (c) => {
      const loops = repository ? rows.all(repository) : [];
      return c.json({ project: basename(dir), loops, problem: problemIn(dir) } satisfies List);
    })
    .get("/:name", (c) => {
      const name = c.req.param("name");
      const target = find(name);
      return c.json(reviewOf(target, actions.lastOf(name, target)));
    })
    .get("/:name/journal/:from{\\d{1,15}}", (c) =>
      fileFrom(c, journalOf(begun(c.req.param("name"))).file, Number(c.req.param("from"))),
    )
    .get("/:name/logs/:file{[^/\\\\]+\\.log}", (c) => {
      const target = begun(c.req.param("name"));
      const logs = join(recordFolderOf(target), FILES.store, "loops", target.snapshot.context.id, "logs");
      return fileFrom(c, join(logs, basename(c.req.param("file"))), 0);
    })
    .get("/:name/chart", (c) => c.json(atlasOf(chartWith(begun(c.req.param("name")).snapshot.context.task.stages))))
    .get("/:name/changes/present", async (c) => {
      const target = begun(c.req.param("name"));
      return c.json(await presentChanges(checkout(), target.dir, target.snapshot.context));
    })
    .get("/:name/changes/:id{[0-9a-f]+}", async (c) =>
      c.json(await changesOf(checkout(), begun(c.req.param("name")).snapshot.context, c.req.param("id"))),
    )
    .get("/:name/requirements/:key", async (c) =>
      c.json(await sourceOfRequirement(begun(c.req.param("name")).snapshot.context.tester.spec, c.req.param("key"))),
    )
    .post("/:name/:action", limited, async (c) => {
      const { data: press } = ButtonPress.safeParse({ ...(await c.req.json().catch(() => ({}))), ...c.req.param() });
      if (!press) return c.text("Name one of the loop's actions, and send JSON with the state that was `shown`.", 400);
      actions.give(press);
      return c.body(null, 202);
    });
}
