import type { Chart } from "../chart/chart.ts";
import { compile } from "../chart/compile.ts";
import type { Contracts } from "../chart/contract.ts";
import { type Flaw, prove } from "../chart/prove.ts";
import { ticketImplementations } from "./machine.ts";
import type { World } from "./world.ts";

/** These are true of one tip of the branch, and no longer once the branch may have moved. */
const ABOUT_THE_BRANCH = [
  "only_own_work",
  "commits_read",
  "commits_judged",
  "no_open_flag",
  "merge_judged",
  "update_judged",
  "history_written",
  "push_checked",
];

const FROM_USER = {
  user: true,
  invalidates: [...ABOUT_THE_BRANCH, "kept", "may_remove", "may_push", "may_open", "may_fix_ci"],
  ensures: ["ci_rounds_counted"],
};
const AGENT_WORKS = { needs: ["set_up"], invalidates: [...ABOUT_THE_BRANCH, "kept"] };
const REVISES = {
  ...AGENT_WORKS,
  needs: ["set_up", "only_own_work", "commits_read", "ci_rounds_counted"],
  outcomes: { revised: {}, waits: {} },
};
const IN_BASE = { ensures: ["may_remove"] };
const STALE = { invalidates: ABOUT_THE_BRANCH };
const JUDGED = ["only_own_work", "commits_judged"];

const CONTRACTS: Contracts = {
  guards: {
    outcome: { readsOutcome: true },
    in_base: { ifTrue: { ensures: ["in_base"] } },
    flags_open: { ifFalse: { ensures: ["no_open_flag"] } },
    repair_left: { ifTrue: { checks: ["repairs"] } },
    revision_left: { ifTrue: { checks: ["revisions"] } },
    ci_round_left: { ifTrue: { ensures: ["may_fix_ci"] } },
    "wants(revise)": { ifTrue: { ensures: ["may_fix_ci", "ci_rounds_counted"] } },
    "wants(pr)": { ifTrue: { ensures: ["may_push", "may_open"] } },
    "wants(watch)": { ifTrue: { ensures: ["may_push"] } },
    try_left: { ifTrue: { checks: ["tries"] } },
    restart_left: { ifTrue: { checks: ["restarts"] } },
  },
  actions: {
    begin: { resets: ["repairs", "revisions", "tries", "restarts"] },
    begin_round: { resets: ["revisions", "tries", "restarts"] },
    reset_repairs: { resets: ["repairs"] },
    count_revision: { spends: ["revisions"] },
    count_ci_round: { ensures: ["ci_rounds_counted"] },
    count_repair: { spends: ["repairs"] },
    count_try: { spends: ["tries"] },
    count_restart: { spends: ["restarts"] },
    unlock_landing: { invalidates: ["landing_lock"] },
  },
  actors: {
    find_start: { outcomes: { found: {}, set_up: { ensures: ["set_up"] }, merged: IN_BASE, held: {} } },
    set_up: { outcomes: { done: { ensures: ["set_up"] } } },
    run_loop: { ...AGENT_WORKS, outcomes: { finished: {}, waits: {} } },
    find_landing: { outcomes: { landed: IN_BASE, open: {}, empty: {}, merged_in_part: {} } },
    pull: { ...STALE, outcomes: { current: {}, held: {} } },
    survey: {
      ...STALE,
      outcomes: { ok: { ensures: ["set_up", "only_own_work"] }, needs_rebase: {}, held: {} },
    },
    rebase: { ...STALE, outcomes: { rebased: {}, stale: {}, held: {} } },
    judge_later_commits: {
      needs: ["only_own_work"],
      invalidates: ["no_open_flag"],
      outcomes: {
        judged: { ensures: ["commits_read", "commits_judged"] },
        failing: { ensures: ["commits_read"] },
        held: {},
      },
    },
    judge_update: { needs: JUDGED, outcomes: { green: { ensures: ["update_judged"] }, red: {}, held: {} } },
    move_branch: { ...STALE, needs: [...JUDGED, "update_judged"], outcomes: { moved: {}, stale: {}, held: {} } },
    read_feedback: {
      needs: ["may_fix_ci"],
      invalidates: ["may_fix_ci"],
      outcomes: { checks: { invalidates: ["ci_rounds_counted"] }, comments: {}, nothing: {} },
    },
    read_comments: { outcomes: { comments: {}, nothing: {} } },
    revise: REVISES,
    finish_revision: REVISES,
    lock_landing: { outcomes: { done: { ensures: ["landing_lock"] } } },
    judge_merge: {
      needs: [...JUDGED, "no_open_flag"],
      outcomes: { green: { ensures: ["merge_judged"] }, red: {}, held: {}, stale: STALE },
    },
    write_history: { needs: ["merge_judged"], outcomes: { written: { ensures: ["history_written"] }, held: {} } },
    move_base: {
      needs: [...JUDGED, "no_open_flag", "merge_judged", "history_written", "landing_lock"],
      outcomes: { landed: IN_BASE, stale: STALE, held: {} },
    },
    repair: { ...AGENT_WORKS, needs: ["set_up", ...JUDGED], outcomes: { repaired: {}, waits: {} } },
    finish_repair: { ...AGENT_WORKS, needs: ["set_up", ...JUDGED], outcomes: { repaired: {}, waits: {} } },
    check_push: { needs: ["only_own_work"], outcomes: { clear: { ensures: ["push_checked"] }, held: {} } },
    publish: { needs: [...JUDGED, "push_checked", "may_push", "may_open"], outcomes: { published: {}, stale: STALE } },
    update_pull_request: { needs: [...JUDGED, "push_checked", "may_push"], outcomes: { published: {}, stale: STALE } },
    keep_work: { outcomes: { done: { ensures: ["kept"] } } },
    remove_worktree: { needs: ["kept", "may_remove"], outcomes: { done: {} } },
  },
  events: {
    run: FROM_USER,
    land: FROM_USER,
    pr: FROM_USER,
    sync: FROM_USER,
    revise: FROM_USER,
    watch: FROM_USER,
    // The rounds of `watch` go on for as long as the user lets it run. No event resets the count of rounds for CI.
    poll: FROM_USER,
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
