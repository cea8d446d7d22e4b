import { readStandardInput, readTyped } from "../base/files.ts";
import { joined, type Reply } from "../base/message.ts";
import { Problem } from "../base/problem.ts";
import { lines } from "../base/text.ts";
import { retry } from "../commands/retry.ts";
import { send, type Via } from "../commands/send.ts";
import { findTarget, type Where } from "../commands/where.ts";
import { LANDING_METHODS, type LandingMethod } from "../config/config.ts";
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

/** Carries out a command to one loop, and prints the result. */
async function carryOut(
  name: string,
  options: Options,
  work: (where: Where, via: Via) => Promise<Reply>,
): Promise<void> {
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
    if (snapshot && !lastStatus && name === "approve") status(JSON.stringify(statusOf(snapshot)));
  };
  const orders = { checkout: settingsDir(dir), yes, model, limits: limitsOf(options), isAttended: isAttended(json) };
  await drive({ ...orders, userOf: () => user }, async (driver, signal) => {
    const reply = await work({ dir, loop }, { driver, signal, onChange });
    if (!signal.aborted) await print(reply);
    return EXIT_CODES[reply.outcome];
  });
}

export const give = (command: Command, options: Options): Promise<void> =>
  carryOut(command.type, options, (where, via) => send(where, command, via));

export const giveTyped = (name: string, text: string, options: Options): Promise<void> =>
  give(name === "drop" ? { type: name } : parseCommand(name as CommandName, text), options);

export const land = (options: Options & Partial<Record<LandingMethod, boolean>>): Promise<void> =>
  give({ type: "land", method: LANDING_METHODS.find((method) => options[method]) }, options);

export const retryTicket = (options: Options): Promise<void> =>
  carryOut("retry", options, (where, via) => retry(where, via, (dropped) => console.error(forTerminal(dropped))));

export async function revise(words: string[], options: Options & { file?: string; fromPr?: boolean }): Promise<void> {
  const { file, fromPr } = options;
  const typed = words.join(" ");
  const isPiped = typed === "-" || file === "-";
  const read = isPiped ? await readStandardInput() : file && readTyped(file);
  if (file && read === undefined) throw new Problem(`There is no file at ${file}.`);
  return give({ type: "revise", text: lines(typed !== "-" && typed, read), fromPr }, options);
}
