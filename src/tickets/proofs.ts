import type { Chart } from "../chart/chart.ts";
import { compile } from "../chart/compile.ts";
import type { Contracts } from "../chart/contract.ts";
import { type Flaw, prove } from "../chart/prove.ts";
import { ticketImplementations, type World } from "./machine.ts";

/** These are true of one tip of the branch, and no longer once the branch may have moved. */
const ABOUT_THE_BRANCH = ["only_own_work", "commits_judged", "no_open_flag", "merge_judged", "push_checked"];

const FROM_USER = { user: true, invalidates: [...ABOUT_THE_BRANCH, "kept", "may_remove"] };
const AGENT_WORKS = { needs: ["set_up"], invalidates: [...ABOUT_THE_BRANCH, "kept"] };
const IN_BASE = { ensures: ["may_remove"] };
const STALE = { invalidates: ABOUT_THE_BRANCH };
const JUDGED = ["only_own_work", "commits_judged"];

const CONTRACTS: Contracts = {
  guards: {
    outcome: { readsOutcome: true },
    in_base: { ifTrue: { ensures: ["in_base"] } },
    flags_open: { ifFalse: { ensures: ["no_open_flag"] } },
    repair_left: { ifTrue: { checks: ["repairs"] } },
    try_left: { ifTrue: { checks: ["tries"] } },
    restart_left: { ifTrue: { checks: ["restarts"] } },
  },
  actions: {
    begin: { resets: ["repairs", "tries", "restarts"] },
    count_repair: { spends: ["repairs"] },
    count_try: { spends: ["tries"] },
    count_restart: { spends: ["restarts"] },
    unlock_landing: { invalidates: ["landing_lock"] },
  },
  actors: {
    find_start: { outcomes: { found: {}, set_up: { ensures: ["set_up"] }, merged: IN_BASE, held: {} } },
    set_up: { outcomes: { done: { ensures: ["set_up"] } } },
    run_loop: { ...AGENT_WORKS, outcomes: { finished: {}, waits: {} } },
    pull: { ...STALE, outcomes: { current: {}, held: {} } },
    survey: {
      ...STALE,
      outcomes: { ok: { ensures: ["set_up", "only_own_work"] }, needs_rebase: {}, merged: IN_BASE, held: {} },
    },
    rebase: { ...STALE, outcomes: { rebased: {}, stale: {}, held: {} } },
    judge_later_commits: {
      needs: ["only_own_work"],
      invalidates: ["no_open_flag"],
      outcomes: { judged: { ensures: ["commits_judged"] }, held: {} },
    },
    lock_landing: { outcomes: { done: { ensures: ["landing_lock"] } } },
    judge_merge: {
      needs: [...JUDGED, "no_open_flag"],
      outcomes: { green: { ensures: ["merge_judged"] }, red: {}, held: {}, stale: STALE },
    },
    move_base: {
      needs: [...JUDGED, "no_open_flag", "merge_judged", "landing_lock"],
      outcomes: { landed: IN_BASE, stale: STALE, held: {} },
    },
    repair: { ...AGENT_WORKS, needs: ["set_up", ...JUDGED], outcomes: { repaired: {}, waits: {} } },
    finish_repair: { ...AGENT_WORKS, needs: ["set_up", ...JUDGED], outcomes: { repaired: {}, waits: {} } },
    check_push: { needs: ["only_own_work"], outcomes: { clear: { ensures: ["push_checked"] }, held: {} } },
    publish: { needs: [...JUDGED, "push_checked"], outcomes: { published: {}, stale: STALE } },
    keep_work: { outcomes: { done: { ensures: ["kept"] } } },
    remove_worktree: { needs: ["kept", "may_remove"], outcomes: { done: {} } },
  },
  events: {
    run: FROM_USER,
    land: FROM_USER,
    pr: FROM_USER,
    drop: { user: true, invalidates: ["kept"], ensures: ["may_remove"] },
    halt: FROM_USER,
    interrupt: { user: true },
  },
  tags: { landed: { needs: ["in_base"] } },
  restingTags: ["resting"],
};

/** What is wrong with a ticket's chart. An unknown guard, action or actor is thrown as a Problem, with its line. */
export function proveTicket(chart: Chart): Flaw[] {
  compile(
    chart,
    ticketImplementations({} as World, () => async () => {}),
  );
  return prove(chart, CONTRACTS);
}
