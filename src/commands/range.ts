import { Problem } from "../base/problem.ts";
import { commitAt, type Repository } from "../git/repository.ts";
import { treeOf } from "../git/snapshot.ts";
import type { TreeChange } from "../git/trees.ts";
import { branchRef } from "../git/worktrees.ts";
import type { LoopContext } from "../loop/context.ts";
import { judgedTipOf } from "../loop/ending.ts";
import { isOver, type Ticket } from "../tickets/context.ts";
import { lineageOf } from "../tickets/lineage.ts";

/** In the checkout, the user's own work is backed up before the first step, and is no part of the loop's change. */
async function ofSteps(repository: Repository, { plan }: LoopContext): Promise<TreeChange | undefined> {
  const [first, ...rest] = plan.steps.flatMap(({ commit }) => commit ?? []);
  if (!first) return undefined;
  return {
    from: (await commitAt(repository, `${first}^`)) ?? (await treeOf(repository, undefined)),
    to: rest.at(-1) ?? first,
  };
}

/** The two commits between which a loop's whole change lies, without the base's work or a parent's. */
export async function rangeOf(
  repository: Repository,
  context: LoopContext,
  ticket: Ticket | undefined,
): Promise<TreeChange | undefined> {
  if (!ticket) return ofSteps(repository, context);
  if (ticket.landed && ticket.surveyed) return { from: ticket.surveyed.foundation, to: ticket.surveyed.tip };
  const tip = await commitAt(repository, (isOver(ticket) && judgedTipOf(context)) || branchRef(ticket.branch));
  if (!tip) throw new Problem(`The repository no longer has the commits of ${ticket.name}.`);
  return { from: (await lineageOf(repository, ticket, context, tip)).foundation, to: tip };
}
