import { join } from "node:path";
import { union } from "../base/lists.ts";
import { awaitLock } from "../base/lock.ts";
import type { TicketContext, TicketResult } from "./context.ts";
import { readFeedback } from "./feedback.ts";
import { openGate, type TicketGate } from "./gate.ts";
import { writeHistory } from "./history.ts";
import { commitsAsLanded, findLanding } from "./landed.ts";
import { moveBase } from "./landing.ts";
import { judgeLaterCommits } from "./later-commits.ts";
import { judgeMerge, judgeUpdate } from "./merge.ts";
import { findStart } from "./parents.ts";
import { fetchTicket, pullCommits } from "./pull.ts";
import { publish } from "./pull-request.ts";
import { checkPush } from "./push.ts";
import { rebase } from "./rebase.ts";
import { keepWork, removeWorktreeAndBranch } from "./removal.ts";
import { finishRepair, readNewGoal, repair, revise, runLoop } from "./running.ts";
import { whileRunningCode, whileRunningGit } from "./sandbox.ts";
import { setUpWorktree } from "./set-up.ts";
import { survey } from "./survey.ts";
import { moveBranch } from "./update.ts";
import type { World } from "./world.ts";

// The actors that machines/ticket.md names, and which of them run in the sandbox.

export type TicketActor = (world: World, ticket: TicketContext, signal: AbortSignal) => Promise<TicketResult>;

const withGate =
  (work: (gate: TicketGate) => Promise<TicketResult>): TicketActor =>
  async (world, ticket, signal) =>
    work(await openGate(world, ticket, signal));

export const ACTORS: Record<string, TicketActor> = {
  find_start: ({ checkout }, ticket) => findStart(checkout, ticket),
  async set_up({ checkout, driver }, ticket, signal) {
    await setUpWorktree(checkout, ticket, await driver.readConfig(), signal);
    return { outcome: "done", patch: { setUpAt: Date.now() } };
  },
  run_loop: runLoop,
  read_new_goal: async ({ checkout }, ticket) => readNewGoal(checkout, ticket),
  fetch: fetchTicket,
  find_landing: ({ checkout }, ticket) => findLanding(checkout, ticket),
  pull: ({ checkout }, ticket) => pullCommits(checkout, ticket),
  survey: ({ checkout }, ticket) => survey(checkout, ticket),
  rebase: ({ checkout }, ticket) => rebase(checkout, ticket),
  judge_later_commits: withGate(judgeLaterCommits),
  async lock_landing(world, _, signal) {
    const { release } = await awaitLock([join(world.checkout.commonDir, "loopcraft", "locks", "landing")], signal);
    if (signal.aborted) release();
    else world.releaseLock = release;
    return { outcome: "done" };
  },
  judge_update: withGate(judgeUpdate),
  move_branch: withGate(moveBranch),
  judge_merge: withGate(judgeMerge),
  write_history: withGate(writeHistory),
  move_base: ({ checkout }, ticket) => moveBase(checkout, ticket),
  repair,
  finish_repair: finishRepair,
  check_push: ({ checkout }, ticket) => checkPush(checkout, ticket),
  publish: (world, ticket) => publish(world, ticket, "publish"),
  update_pull_request: (world, ticket) => publish(world, ticket, "update"),
  read_feedback: (world, ticket) => readFeedback(world, ticket, "all"),
  read_comments: (world, ticket) => readFeedback(world, ticket, "comments"),
  revise: (world, ticket, signal) => revise(world, ticket, "add", signal),
  finish_revision: (world, ticket, signal) => revise(world, ticket, "finish", signal),
  async keep_work({ checkout, driver }, ticket, signal) {
    await driver.release(ticket.dir);
    const notes = union(ticket.notes, await keepWork(checkout, ticket, signal));
    // If this is run again, the loop has the new commits already.
    return {
      outcome: "done",
      patch: { notes, landedAs: { ...ticket.landedAs, ...(await commitsAsLanded(checkout, ticket)) } },
    };
  },
  remove_worktree: async ({ checkout }, ticket) => ({
    outcome: "done",
    patch: { notes: union(ticket.notes, await removeWorktreeAndBranch(checkout, ticket)) },
  }),
};

const RUN_CODE = ["set_up", "judge_later_commits", "judge_update", "judge_merge", "write_history"];
const RUN_GIT_IN_WORKTREE = [
  "find_landing",
  "pull",
  "survey",
  "rebase",
  "move_branch",
  "check_push",
  "publish",
  "update_pull_request",
  "keep_work",
];

export function inSandbox(name: string, work: TicketActor): TicketActor {
  return (world, ticket, signal) => {
    const run = (): Promise<TicketResult> => work(world, ticket, signal);
    if (RUN_CODE.includes(name)) return whileRunningCode(world, ticket, run);
    return RUN_GIT_IN_WORKTREE.includes(name) ? whileRunningGit(world.checkout, ticket, run) : run();
  };
}
