import { oneLine } from "../../../base/text.ts";
import type { Entry } from "../../../loop/store/journal.ts";

const COMMANDS: Record<string, string> = {
  approve: "You approved",
  resume: "You resumed",
  pause: "You paused",
  stop: "You stopped the loop",
  skip: "You skipped the step",
  rollback: "You rolled back",
  hint: "You gave a hint",
  budget: "The budget was set",
  merge: "The merge went to the agent",
  extend: "The loop went on after its end",
  judged: "Commits from after the end were judged",
  approve_plan: "The plan was approved by --yes",
  "xstate.init": "The loop started",
};

const ARRIVALS: Record<string, string> = {
  awaiting_approval: "The plan is ready",
  done: "The loop is done",
  stopped: "The loop has stopped",
};

export const failureLine = ({ headline, count }: NonNullable<Entry["failure"]>): string => headline ?? `${count} wrong`;

function commitLine({ is, id, step }: NonNullable<Entry["commit"]>): string {
  const commit = id.slice(0, 7);
  if (is === "backup") return `Your uncommitted work was backed up in ${commit}`;
  return is === "step" ? `Step ${step} was committed as ${commit}` : `${commit} went back to before step ${step}`;
}

/** A sentence for an important event. Other events return undefined, and are listed only under "Every event". */
export function milestoneOf({ event, step, phase, moves, failure, commit, reason }: Entry): string | undefined {
  if (failure) return `Step ${step}, attempt ${failure.attempt} failed: ${failureLine(failure)}`;
  if (commit) return commitLine(commit);
  if (event === "budget" || !reason) return COMMANDS[event] ?? (moves.length > 0 ? ARRIVALS[phase] : undefined);
  return event === "pause" ? COMMANDS.pause : `Paused: ${oneLine(reason.split("\n")[0] ?? "", 160)}`;
}

/** The colour of an event. */
export const toneOf = ({ failure, commit, reason, phase }: Entry): string =>
  failure ? "failed" : commit ? "done" : reason ? "paused" : phase;

/** How long the loop has run. Pauses, and the time between a crash and the restart, do not count. */
export const runningMs = (entries: Entry[]): number =>
  entries.reduce((sum, { at, event }, index) => {
    const before = entries[index - 1];
    return before?.states.includes("running") && event !== "restart" ? sum + at - before.at : sum;
  }, 0);
