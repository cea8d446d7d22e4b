import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { FILES, readText } from "../base/files.ts";
import { orNothing, Problem, unknown } from "../base/problem.ts";
import { writeText } from "../base/write.ts";
import { linkedGitDir } from "../git/linked.ts";
import type { Repository } from "../git/repository.ts";
import { patched } from "../loop/context.ts";
import type { Snapshot } from "../loop/report/status.ts";
import { readLoopIn } from "../loop/store/read.ts";
import { isOver, type Ticket, TicketContext } from "./context.ts";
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
    if (text === undefined) return undefined;
    const ticket = Stored.parse(JSON.parse(text));
    // An earlier try is kept in a folder of another name.
    return { ...ticket, name, ...(ticket.name !== name && { tryOf: ticket.name }) };
  } catch {
    throw new Problem(`${file} is damaged or of a newer version. Upgrade LoopCraft, or move that file away.`);
  }
}

/** A ticket's parents are the tickets that it comes after. */
export const parentsOf = (checkout: Repository, { after }: TicketContext): Ticket[] =>
  after.flatMap((name) => readTicket(checkout, name) ?? []);

/** The names of the open tickets that come after this one. */
export const childrenOf = (checkout: Repository, { name }: TicketContext): string[] =>
  ticketNames(checkout).filter((each) => {
    const ticket = orNothing(() => readTicket(checkout, each));
    return ticket && !isOver(ticket) && ticket.after.includes(name);
  });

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

/** After a squash or a rebase, a loop's commits are named as they are in the base. */
function asLanded({ value, context }: Snapshot, { landedAs, landedOn }: TicketContext): Snapshot {
  const { plan, later, final } = context;
  const steps = plan.steps.map((step) => ({ ...step, commit: landedAs[step.commit ?? ""] ?? step.commit }));
  const verdicts = later.verdicts.map((verdict) => ({
    ...verdict,
    commits: verdict.commits.map(({ id, title }) => ({ id: landedAs[id] ?? id, title })),
  }));
  const vouchedFor = landedOn ? "its branch as it was before that" : "the last of them alone";
  const evidence = [...final.evidence, `Its commits were made anew on the base. The checks are about ${vouchedFor}.`];
  return { value, context: patched(context, { plan: { steps }, later: { verdicts }, final: { evidence } }) };
}

/** Reads the ticket's loop. This starts no git, so listing many tickets is fast. */
export function loopOf(repository: Repository, ticket: TicketContext): Snapshot | undefined {
  const home = homeOf(repository, ticket);
  const gitDir = home === ticket.dir && linkedGitDir(home);
  const loop = readLoopIn(home, gitDir ? { gitDir } : undefined);
  return loop && Object.keys(ticket.landedAs).length > 0 ? asLanded(loop, ticket) : loop;
}
