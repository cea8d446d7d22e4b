import { existsSync } from "node:fs";
import { joined } from "../base/message.ts";
import { Problem } from "../base/problem.ts";
import { describeLoop, noLoop } from "../commands/execute.ts";
import { rangeOf } from "../commands/range.ts";
import { findTarget, type Where } from "../commands/where.ts";
import { findRepository } from "../git/repository.ts";
import { asMarkdown } from "../loop/report/markdown.ts";
import { asText, maskedReport } from "../loop/report/report.ts";
import { statusOf } from "../loop/report/status.ts";
import { isOver } from "../tickets/context.ts";
import { describeTicket, whyNoLoop } from "../tickets/messages.ts";
import { Workspace } from "../workspace/workspace.ts";
import { forTerminal } from "./output.ts";

// The commands that change nothing.

type Options = Where & { json?: boolean };

export async function status(options: Options): Promise<void> {
  const { snapshot, background: { ticket } = {} } = await findTarget(options);
  if (options.json) return console.log(JSON.stringify(snapshot ? statusOf(snapshot) : null));
  const ofLoop = ticket && !snapshot ? { text: whyNoLoop(ticket) } : describeLoop(snapshot);
  // Once the worktree is gone, the loop's next commands cannot be used, so show only the text.
  const shown = ticket && isOver(ticket) ? ofLoop.text : ofLoop;
  const folder = ticket && snapshot && !isOver(ticket) && `Its folder: ${ticket.dir}`;
  console.log(forTerminal(joined(ticket && describeTicket(ticket), shown, folder), ticket?.name));
}

export async function report(options: Options): Promise<void> {
  const { dir, snapshot, background } = await findTarget(options);
  const repository = existsSync(dir) ? await findRepository(dir) : background?.checkout;
  if (!snapshot || !repository) throw background ? new Problem(whyNoLoop(background.ticket)) : noLoop();
  const masked = await maskedReport(snapshot, new Workspace(repository, snapshot.context.id));
  // Markdown's escapes are for a forge, and only get in the way on a screen.
  const format = process.stdout.isTTY ? asText : asMarkdown;
  console.log(options.json ? JSON.stringify(masked) : forTerminal(format(masked), background?.ticket.name));
}

/** git prints it, with the user's own colours and pager. */
export async function diff(options: Options): Promise<void> {
  const { dir, snapshot, background } = await findTarget(options);
  const repository = background?.checkout ?? (await findRepository(dir));
  if (!snapshot || !repository) throw background ? new Problem(whyNoLoop(background.ticket)) : noLoop();
  const range = await rangeOf(repository, snapshot.context, background?.ticket);
  if (!range) return;
  const { execa } = await import("execa");
  const args = ["diff", range.from, range.to, "--"];
  const { exitCode = 0 } = await execa("git", args, { cwd: repository.root, stdio: "inherit", reject: false });
  process.exitCode = Math.min(exitCode, 1);
}
