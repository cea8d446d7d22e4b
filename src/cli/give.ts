import { joined, type Reply } from "../base/message.ts";
import { send } from "../commands/send.ts";
import { findTarget } from "../commands/where.ts";
import { type Command, type CommandName, parseCommand } from "../loop/command.ts";
import { statusOf } from "../loop/report/status.ts";
import { withOperator } from "../opencode/operator.ts";
import type { Ticket } from "../tickets/context.ts";
import { describeTicket } from "../tickets/messages.ts";
import { describeState, tagsOfState } from "../tickets/standing.ts";
import { backgroundOf, settingsDir } from "../workspace/background.ts";
import { EXIT_CODES, limitsOf, type Options } from "./options.ts";
import { forTerminal } from "./output.ts";
import { isAttended, userAt } from "./terminal.ts";
import { interruptible, requireUser } from "./user.ts";

/** Sends a command, prints what comes of it, and gives the exit code. */
export async function give(command: Command, options: Options): Promise<number> {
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
    // Flags are accepted with no OpenCode, so nothing has followed the state file.
    if (snapshot && !lastStatus && command.type === "approve") status(JSON.stringify(statusOf(snapshot)));
  };
  const orders = { checkout: settingsDir(dir), yes, model, limits: limitsOf(options), isAttended: isAttended(json) };
  return interruptible((signal) =>
    withOperator({ ...orders, userOf: () => user }, async (driver) => {
      const reply = await send({ dir, loop }, command, { driver, signal, onChange });
      if (!signal.aborted) await print(reply);
      return EXIT_CODES[reply.outcome];
    }),
  );
}

export const giveTyped = (name: CommandName, text: string | undefined, options: Options): Promise<number> =>
  give(parseCommand(name, text), options);
