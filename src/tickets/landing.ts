import { existsSync } from "node:fs";
import type { Message } from "../base/message.ts";
import { messageOf, Problem } from "../base/problem.ts";
import { counted, lines, some } from "../base/text.ts";
import { git } from "../git/git.ts";
import { merge, mergeCommit } from "../git/merge.ts";
import { commitAt, findRepository, isAncestor, type Repository, underWay } from "../git/repository.ts";
import { checkoutOf, fastForward, headOf, inTheWay } from "../git/worktrees.ts";
import { currentStep, flagsOf, ownChecks } from "../loop/context.ts";
import { describeFlags, phaseOf, type Snapshot } from "../loop/report/status.ts";
import { checkMerged } from "../verify/merged.ts";
import { mask } from "../verify/secrets.ts";
import { describeFaults, verdictOn } from "../verify/verdict.ts";
import { isLocked } from "../workspace/lock.ts";
import { Workspace } from "../workspace/workspace.ts";
import type { Ticket, TicketContext } from "./context.ts";
import { loopOf, readTicket } from "./store.ts";

/** What an actor of the ticket's chart ends with. `why` tells the user what is in the way. */
export interface Outcome<Name extends string = string> {
  outcome: Name;
  patch?: Partial<TicketContext>;
  why?: Message | string;
  /** `why` is about the loop, and no longer holds once that has moved on. */
  wasNotReady?: boolean;
}

export async function requireBranch(checkout: Repository, branch: string, fix: string): Promise<string> {
  const tip = await commitAt(checkout, headOf(branch));
  if (!tip) throw new Problem(`The branch ${branch} is gone. ${fix}`);
  return tip;
}

/** The worktree's repository, and the branch's tip. Throws if the user has removed either. */
export async function requireWorktree(
  checkout: Repository,
  ticket: TicketContext,
): Promise<{ worktree: Repository; tip: string }> {
  const { name, dir, branch } = ticket;
  const drop = `\`loopcraft drop --loop ${name}\``;
  const worktree = existsSync(dir) && (await findRepository(dir));
  if (!worktree)
    throw new Problem(
      `The worktree ${dir} is gone, and the loop's record with it. Merge ${branch} yourself if you want its commits, and run ${drop}.`,
    );
  const last = loopOf(checkout, ticket)?.context.workspace.head ?? ticket.start?.commit;
  const fix = `Bring it back with \`git branch ${branch} ${last?.slice(0, 12)}\`, or run ${drop}.`;
  return { worktree, tip: await requireBranch(checkout, branch, fix) };
}

export const isCutOff = ({ value, context }: Snapshot): boolean =>
  phaseOf(value) === "paused" && ["restart", "user", "budget"].includes(context.pause.reason?.code ?? "");

export function whyNotReady(
  checkout: Repository,
  { after }: TicketContext,
  loop: Snapshot | undefined,
): Message | undefined {
  const phase = loop && phaseOf(loop.value);
  if (!loop || phase !== "done")
    return {
      text: `Only a loop that is done can land, and this one ${phase ? `is ${phase.replace("_", " ")}` : "has not begun"}.`,
      next: [{ command: "status", purpose: "see what it waits for" }],
    };
  const flags = flagsOf(loop.context).length;
  if (flags > 0)
    return {
      text: lines(`It does not land with ${counted(flags, "open flag")}:`, describeFlags(loop.context.plan.steps)),
      next: [{ command: "approve", purpose: "accept the flags" }],
    };
  const first = after.filter((name) => !readTicket(checkout, name)?.landed);
  return first.length > 0 ? { text: `It lands only after ${some(first)}.` } : undefined;
}

/** The ticket, with what kept it from landing as that stands now. */
export function upToDate(checkout: Repository, ticket: Ticket, loop: Snapshot | undefined): Ticket {
  if (!ticket.obstacle?.wasNotReady) return ticket;
  const why = whyNotReady(checkout, ticket, loop);
  return { ...ticket, obstacle: why && { ...ticket.obstacle, message: why.text, next: why.next } };
}

export async function survey(
  checkout: Repository,
  ticket: TicketContext,
): Promise<Outcome<"ready" | "merged" | "repairing" | "held">> {
  const { base, root, start } = ticket;
  if (ticket.landed) return { outcome: "merged" };
  if (!ticket.setUpAt || !start)
    return { outcome: "held", why: whyNotReady(checkout, ticket, undefined), wasNotReady: true };
  const { tip } = await requireWorktree(checkout, ticket);
  const loop = loopOf(checkout, ticket);
  const why = whyNotReady(checkout, ticket, loop);
  if (why)
    return {
      outcome: loop && isCutOff(loop) && currentStep(loop.context)?.merges ? "repairing" : "held",
      why,
      wasNotReady: true,
    };
  const onto = await requireBranch(checkout, base, "Bring it back, to land on it.");
  if (await isAncestor(checkout, tip, onto)) return { outcome: "merged", patch: { landed: onto } };
  // A merge would bring back the commits that the user took out.
  if (!(await isAncestor(checkout, start.base, onto)) && (await isAncestor(checkout, start.base, tip)))
    return {
      outcome: "held",
      why: `${base} was rewritten after the loop began. Move the loop's commits onto it with \`git -C ${root} rebase --onto ${base} ${start.commit.slice(0, 12)}\`, and land again.`,
    };
  return { outcome: "ready", patch: { merge: { onto, tip } } };
}

export async function checkMerge(
  checkout: Repository,
  ticket: TicketContext,
  signal: AbortSignal,
): Promise<Outcome<"green" | "red" | "passed_before">> {
  const { base, branch, merge: { onto, tip } = { onto: "", tip: "" } } = ticket;
  const { tree, conflicts } = await merge(checkout, onto, tip);
  if (conflicts.length > 0)
    return { outcome: "red", why: `The merge with ${base} has conflicts in ${some(conflicts)}.` };
  const { worktree } = await requireWorktree(checkout, ticket);
  const context = loopOf(checkout, ticket)?.context;
  if (!context) throw new Problem("The loop's state file is gone.");
  const { checks, results: known = {}, ms } = context.baseline;
  const workspace = new Workspace(worktree, context.id);
  const runner = { workspace, config: context.task.config, ms, label: "merge", signal };
  const { failures, log } = await checkMerged(runner, { onto, tip, tree, checks, known, own: ownChecks(context) });
  if (failures.length > 0) {
    const faults = failures.map(({ check, ...rest }) => ({ ...rest, source: check, strength: "refusal" as const }));
    const why = await mask(
      lines(`The merge with ${base} fails its checks:`, describeFaults(verdictOn("checks", faults, log))),
      workspace,
    );
    return { outcome: failures.every(({ passedBefore }) => passedBefore) ? "passed_before" : "red", why };
  }
  const isAhead = await isAncestor(checkout, onto, tip);
  const commit = isAhead
    ? tip
    : await mergeCommit(checkout, tree, [onto, tip], `Merge branch '${branch}' into ${base}`);
  return { outcome: "green", patch: { merge: { onto, tip, commit } } };
}

async function whyNotMovable(holder: Repository, onto: string, commit: string): Promise<string | undefined> {
  const what = await underWay(holder);
  if (what) return `A ${what} is under way in ${holder.root}. Finish it, and land again.`;
  if (isLocked(holder)) return `A loop is running in ${holder.root}. Let it finish or pause it, and land again.`;
  const paths = await inTheWay(holder, onto, commit);
  return paths.length > 0
    ? `Your uncommitted files are in the way: ${some(paths, 20)}. Commit or move them, and land again.`
    : undefined;
}

/** Moves the base to the merge that was checked, and only from the commit that this was made on. */
export async function moveBase(
  checkout: Repository,
  ticket: TicketContext,
): Promise<Outcome<"moved" | "stale" | "held">> {
  const { base, merge: { onto, commit = "" } = { onto: "" } } = ticket;
  const stale = { outcome: "stale", why: `${base} keeps moving while the merge is checked. Land again.` } as const;
  const now = (): Promise<string | undefined> => commitAt(checkout, headOf(base));
  const root = await checkoutOf(checkout, base);
  const holder = root && (await findRepository(root));
  const why = holder && (await whyNotMovable(holder, onto, commit));
  if ((await now()) !== onto) return stale;
  if (why) return { outcome: "held", why };
  try {
    if (holder) await fastForward(holder, commit);
    // Unlike a plain change of the ref, this refuses a branch that a rebase or a bisection has left for a while.
    else
      await git(checkout.root, [
        "fetch",
        "--quiet",
        "--no-write-fetch-head",
        "--no-recurse-submodules",
        "--no-tags",
        ".",
        `${commit}:${headOf(base)}`,
      ]);
  } catch (error) {
    return (await now()) === onto ? { outcome: "held", why: messageOf(error) } : stale;
  }
  return (await isAncestor(checkout, commit, headOf(base))) ? { outcome: "moved", patch: { landed: commit } } : stale;
}
