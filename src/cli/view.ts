import { once } from "node:events";
import type { Reply } from "../base/message.ts";
import { send } from "../commands/send.ts";
import { findTarget, type Where } from "../commands/where.ts";
import { withCliDriver } from "../opencode/cli-driver.ts";
import { servePage } from "../view/server.ts";
import { settingsDir } from "../workspace/background.ts";
import { onInterrupt, requireUser } from "./user.ts";

/** Serves the page until Ctrl-C, which also pauses the loops that the page has started. */
export async function view(where: Where): Promise<void> {
  // An unknown name is an error before the server starts.
  if (where.loop) await findTarget(where);
  const signal = onInterrupt();
  const running = new Set<Promise<Reply>>();
  const home = settingsDir(where.dir);
  // A button whose command needs an agent gets an OpenCode of its own.
  const page = await servePage({ dir: where.dir }, async (target, command) => {
    await requireUser(home);
    const to = { dir: home, ...target };
    const reply = withCliDriver({ checkout: home }, (driver) => send(to, command, { driver, signal }));
    running.add(reply);
    return reply.finally(() => running.delete(reply));
  });
  const place = where.loop ? `#/loop/${encodeURIComponent(where.loop)}` : "";
  console.log(`The live page, until you press Ctrl-C:\n${page.url}${place}`);
  if (!signal.aborted) await once(signal, "abort");
  page.close();
  if (running.size > 0) console.log("Pausing what was started from the page…");
  await Promise.allSettled(running);
}
