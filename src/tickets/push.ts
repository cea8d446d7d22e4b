import { lines, oneLine, some } from "../base/text.ts";
import { commitAt, isAncestor, type Repository } from "../git/repository.ts";
import { branchRef } from "../git/worktrees.ts";
import { isOver, stored, type Ticket, type TicketContext, type TicketResult } from "./context.ts";
import { firstWithWork } from "./landed.ts";
import { excluding, walk } from "./lineage.ts";
import { type Remotes, requireRemotes, trackingRef } from "./remote.ts";
import { parentsOf } from "./store.ts";

// What a push would add to the remote.

/** The last parent that has not landed, and is not in the remote's base. A pull request is aimed at its branch. */
export async function targetOf(
  checkout: Repository,
  ticket: TicketContext,
  { upstream }: Remotes,
): Promise<Ticket | undefined> {
  for (const parent of parentsOf(checkout, ticket).toReversed())
    if (!isOver(parent) && !(await isAncestor(checkout, branchRef(parent.branch), trackingRef(upstream, ticket.base))))
      return parent;
  return undefined;
}

/** Why no pull request can be aimed at this ticket's parents, if none can. */
async function whyNotStackable(
  checkout: Repository,
  ticket: TicketContext,
  remotes: Remotes,
  hasUnpushedWork: boolean,
): Promise<TicketResult["why"]> {
  const { upstream, push } = remotes;
  const parent = await targetOf(checkout, ticket, remotes);
  const base = await commitAt(checkout, trackingRef(upstream, ticket.base));
  if (parent && base && (await firstWithWork(checkout, branchRef(parent.branch), base)))
    return {
      text: `It comes after ${parent.name}, which has been merged into ${upstream}/${ticket.base}.`,
      next: [
        { command: "sync", loop: parent.name, purpose: "close that ticket, so that this one moves onto the base" },
      ],
    };
  if (parent && push !== upstream)
    return `It comes after ${parent.name}, and a pull request cannot be aimed at a branch in your fork. Try again once that is merged.`;
  if (!hasUnpushedWork && (!parent || (await commitAt(checkout, trackingRef(push, parent.branch))))) return undefined;
  const open = parentsOf(checkout, ticket).filter((each) => !isOver(each));
  return {
    text: `It comes after ${some(open.map(({ name }) => name))}, whose work is not on ${push}.`,
    next: open.map(({ name }) => ({ command: "pr", loop: name, purpose: "push that first" })),
  };
}

/** A push must publish the loop's work and nothing else, and must not need force. */
export async function checkPush(checkout: Repository, ticket: TicketContext): Promise<TicketResult<"clear" | "held">> {
  const { name: loop, base, branch, root, includeBase } = ticket;
  const { tip, foundation } = stored(ticket, "surveyed");
  const remotes = await requireRemotes(checkout, ticket);
  const { upstream, push } = remotes;
  const theirs = await commitAt(checkout, trackingRef(push, branch));
  if (theirs && !(await isAncestor(checkout, theirs, tip)))
    return {
      outcome: "held",
      why: `${branch} on ${push} has commits that this branch lacks, and LoopCraft never pushes with force. Merge them in ${root}, or delete that branch.`,
    };
  const published = ["--not", `--remotes=${upstream}`, `--remotes=${push}`, "--not"];
  const log = ["log", "--no-merges", "--format=%h %s", ...published];
  const unpublished = await walk(checkout, log, [foundation]);
  const ofParents = await walk(checkout, log, [foundation, ...excluding([branchRef(base)])]);
  const why = await whyNotStackable(checkout, ticket, remotes, ofParents.length > 0);
  if (why) return { outcome: "held", why };
  if (unpublished.length === 0 || includeBase) return { outcome: "clear" };
  const text = lines(
    `Nothing was pushed, since the branch holds commits of ${base} that ${upstream} lacks. Push ${base} first.`,
    unpublished.slice(0, 20).map((line) => `- ${oneLine(line, 100)}`),
    unpublished.length > 20 && `… and ${unpublished.length - 20} more.`,
  );
  return {
    outcome: "held",
    why: { text, next: [{ command: "pr", args: "--include-base", loop, purpose: "publish them with the branch" }] },
  };
}
