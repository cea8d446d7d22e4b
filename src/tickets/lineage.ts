import { union, without } from "../base/lists.ts";
import { git, gitOrNothing } from "../git/git.ts";
import { merge, scratchCommit } from "../git/merge.ts";
import { isAncestor, listRefs, type Repository } from "../git/repository.ts";
import { branchRef } from "../git/worktrees.ts";
import type { LoopContext } from "../loop/context.ts";
import type { TicketContext } from "./context.ts";
import { parentsOf, readTicket } from "./store.ts";

// Which commits of a branch are the ticket's own, and which are others' work that it is built on.

const MAX_EARLIER_TIPS = 500;

export interface OwnCommit {
  id: string;
  parents: string[];
  title: string;
  /** LoopCraft made it: a step, a rollback or a backup. */
  isLoops: boolean;
}

export interface Lineage {
  /** Oldest first. */
  own: OwnCommit[];
  /** The newest commits of others that the branch has: of the base, and of the ticket's parents. */
  builtOn: string[];
  /** One commit with the work of all of those. */
  foundation: string;
}

/** Runs `git rev-list` or `git log` on many revisions. One that no longer exists is passed over. */
export async function walk({ root }: Repository, command: string[], revisions: string[]): Promise<string[]> {
  const input = revisions.map((revision) => `${revision}\n`).join("");
  return (await git(root, [...command, "--ignore-missing", "--stdin"], { input })).split("\n").filter(Boolean);
}

export const excluding = (commits: string[]): string[] => commits.map((commit) => `^${commit}`);

/** The commits of the base that the ticket is known to have taken in. */
export const basesTakenIn = ({ start, takenIn }: TicketContext, { plan }: LoopContext): string[] => [
  ...(start ? [start.base] : []),
  ...takenIn,
  ...plan.steps.flatMap(({ merges }) => merges ?? []),
];

/** The commits up to `tip` that the ticket's loop has made. */
export const stepsIn = (
  checkout: Repository,
  { start }: TicketContext,
  { id }: LoopContext,
  tip: string,
): Promise<string[]> => walk(checkout, ["rev-list", `--grep=^Loopcraft-Loop: ${id}$`], [tip, `^${start?.commit}`]);

/** Where a branch has been. */
export async function earlierTips({ root }: Repository, branch: string): Promise<string[]> {
  const walking = ["rev-list", "--walk-reflogs", `--max-count=${MAX_EARLIER_TIPS}`, branchRef(branch), "--"];
  return (await gitOrNothing(root, walking))?.split("\n") ?? [];
}

/** The last tips of the parents whose work `commit` has, but only as a squash or a rebase. */
export async function replacedTips(checkout: Repository, ticket: TicketContext, commit: string): Promise<string[]> {
  const tips: string[] = [];
  for (const { landed, surveyed } of parentsOf(checkout, ticket))
    if (
      landed &&
      surveyed &&
      (await isAncestor(checkout, landed, commit)) &&
      !(await isAncestor(checkout, surveyed.tip, landed))
    )
      tips.push(surveyed.tip);
  return tips;
}

/** Where the base and the parents are or have been. The user may have merged any of these into the branch. */
async function othersTips(checkout: Repository, { name, base, after }: TicketContext): Promise<string[]> {
  const ofParents = after.flatMap((each) => [
    branchRef(readTicket(checkout, each)?.branch ?? each),
    `refs/loopcraft/${each}/branch-*`,
  ]);
  const movedOnto = `refs/loopcraft/${name}/onto-*`;
  const tips = await listRefs(checkout, "%(objectname)", [`refs/remotes/*/${base}`, movedOnto, ...ofParents]);
  return union(tips, await earlierTips(checkout, base)).filter(Boolean);
}

async function foundationOf(checkout: Repository, [first = "", ...rest]: string[]): Promise<string> {
  let commit = first;
  for (const other of rest)
    commit = await scratchCommit(checkout, (await merge(checkout, commit, other)).tree, [commit, other]);
  return commit;
}

/** Once a branch has taken in a parent's squash, the parent's old commits in its history no longer count. */
async function withoutReplaced(checkout: Repository, borders: string[], replaced: string[]): Promise<string[]> {
  let rest = borders;
  for (const border of replaced.length > 0 ? borders : []) {
    const others = without(rest, [border]);
    const ownWork = await walk(checkout, ["rev-list", "--no-merges"], [border, ...excluding([...others, ...replaced])]);
    if (ownWork.length === 0 && others.length > 0) rest = others;
  }
  return rest;
}

const LOG = ["log", "--topo-order", "--reverse"];

export async function lineageOf(
  checkout: Repository,
  ticket: TicketContext,
  context: LoopContext,
  tip: string,
): Promise<Lineage> {
  const known = [
    branchRef(ticket.base),
    ...basesTakenIn(ticket, context),
    ...(ticket.start ? [ticket.start.commit] : []),
  ];
  const isStep = `--grep=^Loopcraft-Loop: ${context.id}$`;
  const [firstOwn = tip] = await walk(checkout, [...LOG, "--format=%H", isStep], [tip, ...excluding(known)]);
  // A tip that has the ticket's own work, such as a base that was reset after a merge by hand, is not others' work.
  const tips = await othersTips(checkout, ticket);
  const withOwnWork = await walk(checkout, ["rev-list", "--ancestry-path"], [...tips, `^${firstOwn}`]);
  const others = [...known, ...without(tips, [firstOwn, ...withOwnWork])];
  const range = [tip, ...excluding(others)];
  const log = await walk(checkout, [...LOG, "--format=%H%x00%P%x00%s"], range);
  // If a hook has added to a message, git no longer takes its trailers for such.
  const withTrailers = await walk(checkout, ["rev-list", isStep, "--grep=^Loopcraft-Rollback: "], range);
  const own = log.map((line): OwnCommit => {
    const [id = "", parents = "", title = ""] = line.split("\0");
    const isLoops = withTrailers.includes(id) || context.workspace.backups.includes(id);
    return { id, parents: parents.split(" ").filter(Boolean), title, isLoops };
  });
  const allBorders = without(
    union(...own.map(({ parents }) => parents)),
    own.map(({ id }) => id),
  );
  const borders = await withoutReplaced(checkout, allBorders, await replacedTips(checkout, ticket, tip));
  const builtOn =
    borders.length > 1
      ? (await git(checkout.root, ["merge-base", "--independent", ...borders])).split("\n")
      : [borders[0] ?? tip];
  return { own, builtOn, foundation: await foundationOf(checkout, builtOn) };
}
