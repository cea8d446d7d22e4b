import { joined, type Reply } from "../base/message.ts";
import { send } from "../commands/send.ts";
import { findBackground, findTarget } from "../commands/where.ts";
import { type Command, type CommandName, parseCommand } from "../loop/command.ts";
import { statusOf } from "../loop/report/status.ts";
import type { Ticket } from "../tickets/context.ts";
import { describeTicket } from "../tickets/messages.ts";
import { describeState, tagsOfState } from "../tickets/standing.ts";
import { backgroundOf, settingsDir } from "../workspace/background.ts";
import { EXIT_CODES, limitsOf, type Options } from "./options.ts";
import { forTerminal } from "./output.ts";
import { isAttended, userAt } from "./terminal.ts";
import { drive, requireUser } from "./user.ts";

/** Sends a command to a loop, and prints the result. */
export async function give(command: Command, options: Options): Promise<void> {
  const { dir, json, yes, model, loop = backgroundOf(dir)?.name } = options;
  await requireUser(dir);
  let lastStatus: string | undefined;
  let obstacle: Ticket["obstacle"];
  const status = (line: string): void => {
    lastStatus = line;
    console.log(line);
  };
  const user = json ? { status } : userAt(loop);
  const onChange = (ticket: Ticket): void => {
    obstacle = ticket.obstacle;
    if (tagsOfState(ticket.state).includes("slow"))
      user.say?.(joined(obstacle?.message, `${describeState(ticket.state)}…`));
  };
  const print = async (reply: Reply): Promise<void> => {
    if (reply.outcome === "refused") return console.error(`loopcraft: ${forTerminal(reply, loop)}`);
    if (reply.text) user.say?.(reply);
    if (!json) return;
    const { snapshot, background } = await findTarget({ dir, loop });
    if (background && obstacle) console.error(`loopcraft: ${forTerminal(describeTicket(background.ticket), loop)}`);
    // Accepting flags needs no OpenCode, so no driver has printed the status.
    if (snapshot && !lastStatus && command.type === "approve") status(JSON.stringify(statusOf(snapshot)));
  };
  const orders = { checkout: settingsDir(dir), yes, model, limits: limitsOf(options), isAttended: isAttended(json) };
  await drive({ ...orders, userOf: () => user }, async (driver, signal) => {
    const reply = await send({ dir, loop }, command, { driver, signal, onChange });
    if (!signal.aborted) await print(reply);
    return EXIT_CODES[reply.outcome];
  });
}

export const giveTyped = (name: string, text: string, options: Options): Promise<void> =>
  give(name === "land" || name === "drop" ? { type: name } : parseCommand(name as CommandName, text), options);

/** Prints only the pull request's address on standard output, for scripts. */
export async function pr({ dir, loop, includeBase }: Options & { includeBase?: boolean }): Promise<void> {
  await requireUser(dir);
  await drive({ checkout: settingsDir(dir) }, async (driver, signal) => {
    const reply = await send({ dir, loop }, { type: "pr", includeBase }, { driver, signal });
    signal.throwIfAborted();
    const ticket = reply.outcome === "ok" ? (await findBackground({ dir, loop })).ticket : undefined;
    for (const remark of ticket?.remarks ?? []) console.error(forTerminal(remark));
    if (ticket) console.log(forTerminal(ticket.pullRequest?.url ?? ""));
    else console.error(`loopcraft: ${forTerminal(reply, loop)}`);
    return EXIT_CODES[reply.outcome];
  });
}
