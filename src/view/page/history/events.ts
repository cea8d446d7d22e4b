import { counted, oneLine } from "../../../base/text.ts";
import type { Entry } from "../../../loop/store/journal.ts";

const COMMANDS: Record<string, string> = {
  approve: "You approved",
  approve_plan: "--yes approved",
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
  "xstate.init": "The loop started",
  "ticket.landed": "Landed",
  "ticket.land": "Not landed",
  "ticket.pr": "Push",
  "ticket.dropped": "You dropped the ticket",
};

const APPROVED: Record<NonNullable<Entry["approved"]>, string> = {
  plan: "the plan",
  changes: "what changed during the pause",
  findings: "the findings",
  baseline: "a check that cannot be read",
  flags: "the flags",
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

const firstLine = (text: string): string => oneLine(text.split("\n")[0] ?? "", 160);

function commandLine({ event, approved, text }: Entry): string | undefined {
  const command = approved ? `${COMMANDS[event]} ${APPROVED[approved]}` : COMMANDS[event];
  return text && approved !== "plan" ? `${command}: ${firstLine(text)}` : command;
}

function arrivalLine({ moves, phase, reason, detail }: Entry): string | undefined {
  if (moves.some(([from, to]) => from === "presenting" && to === "approving")) return "autoApprove approved the plan";
  if (moves.some(([, to]) => to === "paused")) return `Paused: ${firstLine(reason ?? detail ?? "")}`;
  return moves.length > 0 ? ARRIVALS[phase] : undefined;
}

/** What an important event did. Other events give "", and are listed only under "Every event". */
export function milestoneOf(entry: Entry): string {
  const { step, failure, commit, flags } = entry;
  const parts = [
    commandLine(entry),
    failure && `Step ${step}, attempt ${failure.attempt} failed: ${failureLine(failure)}`,
    commit && commitLine(commit),
    arrivalLine(entry),
    flags && `${counted(flags.length, "flag")}: ${firstLine(flags[0] ?? "")}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

/** The colour of an event. */
export const toneOf = ({ event, failure, commit, flags, phase }: Entry): string =>
  failure ? "failed" : flags || event === "ticket.land" ? "paused" : commit ? "done" : phase;

/** How long the loop has run. Pauses, and the time between a crash and the restart, do not count. */
export const runningMs = (entries: Entry[]): number =>
  entries.reduce((sum, { at, event }, index) => {
    const before = entries[index - 1];
    return before?.states.includes("running") && event !== "restart" ? sum + at - before.at : sum;
  }, 0);
