import { existsSync, renameSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { sha256 } from "../base/hash.ts";
import { withLock } from "../base/lock.ts";
import { dataHome, isInside } from "../base/paths.ts";
import { orProblem, Problem } from "../base/problem.ts";
import { oneLine } from "../base/text.ts";
import { gitOrNothing } from "../git/git.ts";
import { commitAt, listRefs, type Repository, requireGit } from "../git/repository.ts";
import { branchRef, currentBranch } from "../git/worktrees.ts";
import { requireGoal } from "../loop/goal.ts";
import { readStageFiles } from "../verify/stages/stage-files.ts";
import { backgroundOf } from "../workspace/background.ts";
import { isOver, type Ticket, TicketContext } from "./context.ts";
import { nameOfGoal, requireName } from "./names.ts";
import { remoteTips } from "./remote.ts";
import { folderOf, readTicket, ticketNames, writeTicket } from "./store.ts";

export type NewTicket = Pick<Ticket, "goal"> &
  Partial<Pick<Ticket, "name" | "branch" | "base" | "plan" | "checks" | "after" | "carried" | "issue">>;

/** A folder for this project in the user's data home. Inside the checkout, test runners would find its files. */
export function inDataHome({ commonDir, prefix }: Repository, kind: "worktrees" | "kept", name: string): string {
  const hash = sha256(commonDir + prefix, 8);
  return resolve(dataHome(kind, `${basename(commonDir.replace(/[\\/]\.git$/, ""))}-${hash}`, name));
}

/** The repository of the user's checkout, also from inside a background loop's worktree. */
export async function requireCheckout(dir: string): Promise<Repository> {
  const repository = await requireGit(backgroundOf(dir)?.checkout ?? dir);
  if (!repository) throw new Problem("This folder is not a git repository. Run `git init`, and make a first commit.");
  return repository;
}

async function requireBase(repository: Repository, given: string | undefined): Promise<string> {
  const base = given?.replace(/^refs\/heads\//, "") ?? (await currentBranch(repository.dir));
  if (!base) throw new Problem("HEAD is detached, so there is no branch to land on. Switch to one, or give --base.");
  if (await commitAt(repository, branchRef(base))) return base;
  throw new Problem(
    given
      ? `There is no local branch "${oneLine(base)}" to land on. Make it with \`git branch\`, or give --base another.`
      : `${base} has no commit yet. Make a first one, since a background loop starts from a commit.`,
  );
}

async function requireFree(repository: Repository, branch: string, others: Ticket[], taken: string[]): Promise<void> {
  if (
    branch.startsWith("-") ||
    (await gitOrNothing(repository.root, ["check-ref-format", branchRef(branch)])) === undefined
  )
    throw new Problem(`"${oneLine(branch)}" cannot be a branch's name. Give --branch another.`);
  const all = [...taken, ...others.filter((each) => !isOver(each)).map((each) => each.branch)];
  // git cannot have both `a` and `a/b`.
  const clash = all.find((each) => `${each}/`.startsWith(`${branch}/`) || branch.startsWith(`${each}/`));
  if (clash)
    throw new Problem(`The branch ${clash} exists already. Rename it, or give the loop another name or --branch.`);
}

/** Stores a ticket for each order, or returns a Problem in its place. The worktrees are made later. */
export async function createTickets(repository: Repository, orders: NewTicket[]): Promise<(Ticket | Problem)[]> {
  // A mistake in a stage's file is refused before any worktree is set up.
  readStageFiles(repository.dir);
  return withLock([folderOf(repository)], async () => {
    const known = ticketNames(repository).flatMap((name) => readTicket(repository, name) ?? []);
    const branches = await listRefs(repository, "%(refname:lstrip=2)", ["refs/heads"]);
    const made: (Ticket | Problem)[] = [];
    for (const order of orders) {
      const ticket = await orProblem(() => create(repository, order, known, branches));
      if (!(ticket instanceof Problem)) known.push(ticket);
      made.push(ticket);
    }
    return made;
  });
}

const timestampOf = (time: number): string => new Date(time).toISOString().replace(/\D/g, "").slice(0, 14);

async function create(repository: Repository, order: NewTicket, known: Ticket[], branches: string[]): Promise<Ticket> {
  requireGoal(order.goal);
  // Some file systems cannot tell letter case apart.
  const named = (name: string): Ticket | undefined =>
    known.find((each) => each.name.toLowerCase() === name.toLowerCase());
  const isTaken = (name: string): boolean => named(name) !== undefined || branches.includes(`loopcraft/${name}`);
  const name = requireName(order.name ?? nameOfGoal(order.goal, isTaken));
  const earlier = named(name);
  const branch = order.branch ?? `loopcraft/${name}`;
  const root = inDataHome(repository, "worktrees", name);
  if (earlier && !isOver(earlier))
    throw new Problem(
      `There is a loop named ${earlier.name} already, for "${oneLine(earlier.goal, 60)}". Take another name, or end that one with \`loopcraft drop --loop ${earlier.name}\`.`,
    );
  const base = await requireBase(repository, order.base);
  await requireFree(repository, branch, known, branches);
  if (isInside(repository.root, root))
    throw new Problem("The data home is inside the repository. Set XDG_DATA_HOME to a folder outside it.");
  if (existsSync(root)) throw new Problem(`${root} is in the way. Move it, or take another name.`);
  if (earlier) {
    renameSync(
      folderOf(repository, earlier.name),
      folderOf(repository, `${[...earlier.name].slice(0, 45).join("")}-${timestampOf(earlier.createdAt)}`),
    );
    known.splice(known.indexOf(earlier), 1);
  }
  const places = { checkout: repository.dir, root, dir: resolve(join(root, repository.prefix)) };
  const ticket = {
    ...TicketContext.parse({ ...order, ...places, name, base, branch, createdAt: Date.now() }),
    state: "idle",
  };
  writeTicket(repository, ticket);
  return ticket;
}

export async function createTicket(repository: Repository, order: NewTicket): Promise<Ticket> {
  const [ticket] = await createTickets(repository, [order]);
  if (!ticket || ticket instanceof Problem) throw ticket;
  return ticket;
}

/** A new ticket from the text of one that was dropped. If the remote still has that one's branch, it gets another. */
export async function createAgain(repository: Repository, dropped: Ticket): Promise<Ticket> {
  const { name, tryOf = name, goal, plan, checks, after, base, issue, createdAt } = dropped;
  const isOnRemote = (await remoteTips(repository, dropped)).branch !== undefined;
  const branch = isOnRemote ? `${dropped.branch.replace(/-\d{14}$/, "")}-${timestampOf(createdAt)}` : dropped.branch;
  return createTicket(repository, { name: tryOf, goal, plan, checks, after, base, issue, branch });
}
