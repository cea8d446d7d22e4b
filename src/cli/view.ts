import { once } from "node:events";
import type { Reply } from "../base/message.ts";
import { send } from "../commands/send.ts";
import { findTarget, type Where } from "../commands/where.ts";
import { withOperator } from "../opencode/operator.ts";
import { homeOf } from "../tickets/store.ts";
import type { Send } from "../view/review/actions.ts";
import { servePage } from "../view/server.ts";
import { settingsDir } from "../workspace/background.ts";
import { requireUser } from "./user.ts";

/** A button whose command needs an agent gets an OpenCode of its own. */
function sendIn(dir: string, signal: AbortSignal, running: Set<Promise<Reply>>): Send {
  return async (where, command) => {
    await requireUser(dir);
    const reply = withOperator({ checkout: dir }, (driver) => send({ dir, ...where }, command, { driver, signal }));
    running.add(reply);
    return reply.finally(() => running.delete(reply));
  };
}

/** Serves the page until Ctrl-C, which pauses the loops that it has set going. */
export async function view(where: Where): Promise<void> {
  const { checkout, ticket } = (where.loop ? (await findTarget(where)).background : undefined) ?? {};
  const ending = new AbortController();
  const running = new Set<Promise<Reply>>();
  const home = settingsDir(where.dir);
  const project = { dir: checkout && ticket ? homeOf(checkout, ticket) : where.dir, home };
  const page = await servePage(project, sendIn(home, ending.signal, running));
  const place = where.loop ? `#/loop/${encodeURIComponent(where.loop)}` : "";
  console.log(`The live page, until you press Ctrl-C:\n${page.url}${place}`);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => ending.abort());
  await once(ending.signal, "abort");
  page.close();
  if (running.size > 0) console.log("Pausing what was started from the page…");
  await Promise.allSettled(running);
}
