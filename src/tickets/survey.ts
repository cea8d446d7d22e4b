import { Problem } from "../base/problem.ts";
import { headBeforeAgent } from "../git/commits.ts";
import { gitOrNothing } from "../git/git.ts";
import { replay } from "../git/merge.ts";
import { isAncestor, listRefs, type Repository } from "../git/repository.ts";
import { branchRef } from "../git/worktrees.ts";
import type { LoopContext } from "../loop/context.ts";
import { hasEnded, phaseOf, type Snapshot } from "../loop/report/status.ts";
import { isResting } from "../loop/store/store.ts";
import { baseTipFor, whyNotPulled } from "./base-tip.ts";
import { isLanding, type Source, type TicketContext, type TicketResult } from "./context.ts";
import { basesTakenIn, excluding, type Lineage, lineageOf, replacedTips, walk } from "./lineage.ts";
import { whyOrphaned } from "./parents.ts";
import { requireBase, requireWorktree } from "./require.ts";
import { hasUnfinishedRepair, hasUnfinishedRevision, whyNotReady } from "./standing.ts";
import { loopOf, parentsOf } from "./store.ts";
import { firstLacking, sourcesFor } from "./update.ts";

// The first look at a branch that is to be landed, pushed, revised or brought up to date.

/** The tips whose commits the branch may have besides its own. For a landing, only the base's tip counts. */
async function acceptedTips(checkout: Repository, ticket: TicketContext): Promise<string[]> {
  if (isLanding(ticket)) return [branchRef(ticket.base)];
  const remoteBases = await listRefs(checkout, "%(refname)", [`refs/remotes/*/${ticket.base}`]);
  const open = parentsOf(checkout, ticket).filter(({ landed }) => !landed);
  return [branchRef(ticket.base), ...remoteBases, ...open.map(({ branch }) => branchRef(branch))];
}

/** Whether the branch is built on commits that the user has dropped, amended or taken off the base. */
async function hasTurnedDownWork(
  checkout: Repository,
  ticket: TicketContext,
  context: LoopContext,
  { builtOn }: Lineage,
  replaced: string[],
): Promise<boolean> {
  const accepted = [...(await acceptedTips(checkout, ticket)), ...replaced];
  const strays = await walk(checkout, ["rev-list", "--parents"], [...builtOn, ...excluding(accepted)]);
  // A merge that joined the ticket's parents for its start holds no work of its own.
  const isJoin = ([id = "", ...parents]: string[]): boolean =>
    parents.length > 1 && !basesTakenIn(ticket, context).includes(id);
  return strays.some((line) => !isJoin(line.split(" ")));
}

/** A rollback is a new commit, so the steps that it undid are still in the parent's history. */
async function lacksParentsRollback(checkout: Repository, ticket: TicketContext, tip: string): Promise<boolean> {
  const ranges = parentsOf(checkout, ticket).map(({ landed, surveyed, branch, start }) => [
    landed ? (surveyed?.tip ?? landed) : branchRef(branch),
    ...excluding([tip, start?.commit ?? tip]),
  ]);
  for (const range of ranges)
    if ((await walk(checkout, ["rev-list", "--first-parent", "--grep=^Loopcraft-Rollback: "], range)).length > 0)
      return true;
  return false;
}

const notReady = (checkout: Repository, ticket: TicketContext, loop: Snapshot | undefined): TicketResult<"held"> => ({
  outcome: "held",
  why: whyNotReady(checkout, ticket, loop),
  wasNotReady: true,
});

function mayGoOn({ wants, revision }: TicketContext, loop: Snapshot): boolean {
  const phase = phaseOf(loop.value);
  // A draft may be pushed before the loop is done, but not while the agent works.
  if (wants === "pr") return isResting(loop);
  const revises = wants === "revise" || revision !== undefined;
  if (revises && phase === "stopped") return true;
  return (
    phase === "done" || hasUnfinishedRepair(loop) || ((revises || wants === "watch") && hasUnfinishedRevision(loop))
  );
}

/** The commits of squashed or rebased parents that the branch is built on, until it has taken in what replaced them. */
async function mergeBasesOf(
  checkout: Repository,
  { builtOn }: Lineage,
  replaced: string[],
  onto: string,
): Promise<string[]> {
  const bases: string[] = [];
  for (const tip of replaced) {
    const shared = await gitOrNothing(checkout.root, ["merge-base", tip, ...builtOn]);
    if (shared && !(await isAncestor(checkout, shared, onto))) bases.push(shared);
  }
  return bases;
}

/** A branch that is all the loop's own, and on no remote, is moved onto a parent's squash. Any other gets a merge. */
async function canBeMoved(
  checkout: Repository,
  ticket: TicketContext,
  lineage: Lineage,
  tip: string,
  onto: string,
): Promise<boolean> {
  if (ticket.pushed || lineage.own.some(({ isLoops }) => !isLoops)) return false;
  return (await replay(checkout, { from: lineage.foundation, to: tip }, onto)).conflicts.length === 0;
}

/** What this command is to merge into the branch. A pull request must not show the work of a parent that is merged. */
async function sourcesOf(
  checkout: Repository,
  ticket: TicketContext,
  tip: string,
  onto: string,
  mergeBases: string[],
): Promise<Source[]> {
  if (ticket.wants === "sync" || ticket.wants === "watch") return sourcesFor(checkout, ticket, tip, onto);
  return ticket.wants === "pr" && mergeBases.length > 0 ? [{ name: ticket.base, commit: onto }] : [];
}

export async function survey(
  checkout: Repository,
  ticket: TicketContext,
): Promise<TicketResult<"ok" | "needs_rebase" | "held">> {
  const { branch, start, wants } = ticket;
  const { worktree, tip: head } = ticket.setUpAt ? await requireWorktree(checkout, ticket) : {};
  const loop = loopOf(checkout, ticket);
  if (wants === "pr" && (!loop || head === start?.commit)) throw new Problem(`${branch} has no commit of its own yet.`);
  if (!worktree || !head || !loop) return notReady(checkout, ticket, undefined);
  if (!mayGoOn(ticket, loop) && wants === "pr")
    return {
      outcome: "held",
      why: {
        text: "The loop is running, so nothing was pushed.",
        next: [{ command: "pause", purpose: "pause it first" }],
      },
    };
  if (!mayGoOn(ticket, loop)) return notReady(checkout, ticket, loop);

  // A loop that was killed in a turn may still have commits that the agent made by itself.
  const tip = (!hasEnded(phaseOf(loop.value)) && (await headBeforeAgent(worktree, head))) || head;
  const lands = isLanding(ticket);
  const onto = await (lands ? requireBase : baseTipFor)(checkout, ticket);
  const why =
    (await whyNotPulled(checkout, ticket, onto, lands ? tip : undefined)) ??
    (await whyOrphaned(checkout, ticket, onto));
  if (why) return { outcome: "held", why };
  if (lands && parentsOf(checkout, ticket).filter(({ landed }) => landed).length < ticket.after.length)
    return notReady(checkout, ticket, loop);

  const lineage = await lineageOf(checkout, ticket, loop.context, tip);
  const replaced = await replacedTips(checkout, ticket, onto);
  const mergeBases = await mergeBasesOf(checkout, lineage, replaced, onto);
  const surveyed = { tip, onto, foundation: lineage.foundation, mergeBases };
  const isDone = phaseOf(loop.value) === "done";
  const isMisplaced =
    (await hasTurnedDownWork(checkout, ticket, loop.context, lineage, replaced)) ||
    (await lacksParentsRollback(checkout, ticket, tip)) ||
    (isDone && mergeBases.length > 0 && (await canBeMoved(checkout, ticket, lineage, tip, onto)));
  if (isMisplaced) return { outcome: "needs_rebase", patch: { surveyed, sources: undefined } };
  const sources = ticket.sources ?? (await sourcesOf(checkout, ticket, tip, onto, mergeBases));
  const behind = isDone ? await firstLacking(checkout, sources, tip) : undefined;
  return { outcome: "ok", patch: { surveyed: { ...surveyed, behind }, sources } };
}
