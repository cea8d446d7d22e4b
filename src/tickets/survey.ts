import { Problem } from "../base/problem.ts";
import { headBeforeAgent } from "../git/commits.ts";
import { git } from "../git/git.ts";
import { isAncestor, type Repository } from "../git/repository.ts";
import { branchRef } from "../git/worktrees.ts";
import type { LoopContext } from "../loop/context.ts";
import { hasEnded, phaseOf, type Snapshot } from "../loop/report/status.ts";
import { isResting } from "../loop/store/store.ts";
import type { TicketContext, TicketResult } from "./context.ts";
import { basesTakenIn, excluding, type Lineage, lineageOf, walk } from "./lineage.ts";
import { parentsOf, whyOrphaned } from "./parents.ts";
import { requireBase, requireWorktree } from "./require.ts";
import { hasUnfinishedRepair, whyNotReady } from "./standing.ts";
import { loopOf } from "./store.ts";

// The first look at a branch that is to be landed or pushed.

/** The tips whose commits may go along with the ticket's own. To land, those must all be in the base already. */
async function acceptedTips(checkout: Repository, ticket: TicketContext): Promise<string[]> {
  if (ticket.wants === "land") return [branchRef(ticket.base)];
  const remoteBases = await git(checkout.root, [
    "for-each-ref",
    "--format=%(refname)",
    `refs/remotes/*/${ticket.base}`,
  ]);
  const open = parentsOf(checkout, ticket).filter(({ landed }) => !landed);
  return [
    branchRef(ticket.base),
    ...remoteBases.split("\n").filter(Boolean),
    ...open.map(({ branch }) => branchRef(branch)),
  ];
}

/** Whether the branch is built on commits that the user has dropped, amended or taken off the base. */
async function hasTurnedDownWork(
  checkout: Repository,
  ticket: TicketContext,
  context: LoopContext,
  { builtOn }: Lineage,
): Promise<boolean> {
  const strays = await walk(
    checkout,
    ["rev-list", "--parents"],
    [...builtOn, ...excluding(await acceptedTips(checkout, ticket))],
  );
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

/** A draft may be pushed before the loop is done, but not while the agent works. */
const mayGoOn = ({ wants }: TicketContext, loop: Snapshot): boolean =>
  wants === "pr" ? isResting(loop) : phaseOf(loop.value) === "done" || hasUnfinishedRepair(loop);

export async function survey(
  checkout: Repository,
  ticket: TicketContext,
): Promise<TicketResult<"ok" | "needs_rebase" | "merged" | "held">> {
  const { branch, start, wants } = ticket;
  if (ticket.landed) return { outcome: "merged" };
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
  const onto = await requireBase(checkout, ticket);
  const isInBase = phaseOf(loop.value) === "done" && (await isAncestor(checkout, tip, onto));
  if (wants === "land" && isInBase) return { outcome: "merged", patch: { landed: onto } };
  const why = await whyOrphaned(checkout, ticket, onto);
  if (why) return { outcome: "held", why };
  if (wants === "land" && parentsOf(checkout, ticket).filter(({ landed }) => landed).length < ticket.after.length)
    return notReady(checkout, ticket, loop);

  const lineage = await lineageOf(checkout, ticket, loop.context, tip);
  const isMisplaced =
    (await hasTurnedDownWork(checkout, ticket, loop.context, lineage)) ||
    (await lacksParentsRollback(checkout, ticket, tip));
  return {
    outcome: isMisplaced ? "needs_rebase" : "ok",
    patch: { surveyed: { tip, onto, foundation: lineage.foundation } },
  };
}
