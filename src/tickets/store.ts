import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { FILES, readText } from "../base/files.ts";
import { Problem, unknown } from "../base/problem.ts";
import { writeText } from "../base/write.ts";
import { linkedGitDir } from "../git/linked.ts";
import type { Repository } from "../git/repository.ts";
import type { Snapshot } from "../loop/report/status.ts";
import { readLoopIn } from "../loop/store/read.ts";
import { type Ticket, TicketContext } from "./context.ts";
import { isName } from "./names.ts";

const Stored = TicketContext.extend({ version: z.literal(1), state: z.string() });

/** A ticket's folder is inside git's folder, so it remains after the worktree is removed. */
export const folderOf = ({ commonDir }: Repository, name = ""): string => join(commonDir, "loopcraft", "tickets", name);

export const fileOf = (repository: Repository, name: string): string => join(folderOf(repository, name), "ticket.json");

export const ticketNames = (repository: Repository): string[] =>
  existsSync(folderOf(repository))
    ? readdirSync(folderOf(repository)).filter((name) => existsSync(fileOf(repository, name)))
    : [];

export function readTicket(repository: Repository, name: string): Ticket | undefined {
  const file = fileOf(repository, name);
  const text = isName(name) ? readText(file, Number.POSITIVE_INFINITY) : undefined;
  try {
    return text === undefined ? undefined : { ...Stored.parse(JSON.parse(text)), name };
  } catch {
    throw new Problem(`${file} is damaged or of a newer version. Upgrade LoopCraft, or move that file away.`);
  }
}

export function requireTicket(repository: Repository, name: string): Ticket {
  const ticket = readTicket(repository, name);
  if (!ticket) throw new Problem(`There is an ${unknown("loop", name, ticketNames(repository))}`);
  return ticket;
}

export const writeTicket = (repository: Repository, ticket: Ticket): void =>
  writeText(fileOf(repository, ticket.name), `${JSON.stringify({ version: 1, ...ticket }, null, 2)}\n`);

/** The folder with the loop's files: the worktree, or the ticket's folder after the worktree is removed. */
export const homeOf = (repository: Repository, { name, dir, state }: TicketContext & { state?: string }): string =>
  state !== "landed" && state !== "dropped" && existsSync(join(dir, FILES.state)) ? dir : folderOf(repository, name);

/** Reads the ticket's loop. This starts no git, so listing many tickets is fast. */
export function loopOf(repository: Repository, ticket: TicketContext): Snapshot | undefined {
  const home = homeOf(repository, ticket);
  const gitDir = home === ticket.dir && linkedGitDir(home);
  return readLoopIn(home, gitDir ? { gitDir } : undefined);
}
