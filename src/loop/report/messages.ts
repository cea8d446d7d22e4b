import { without } from "../../base/lists.ts";
import type { Message, Next } from "../../base/message.ts";
import { messageOf } from "../../base/problem.ts";
import { counted, lines, oneLine } from "../../base/text.ts";
import { TRANSIENT_ERRORS } from "../../session/host.ts";
import { NO_CHANGE } from "../../verify/stages/traits.ts";
import { describeFindings, headline, verdictFromFindings } from "../../verify/verdict.ts";
import type { Event } from "../events.ts";
import { backoff } from "../guards.ts";
import { stepNumber } from "../progress.ts";
import { requirementsOf } from "../requirements/requirements.ts";
import { REVISE } from "../revision.ts";
import { movesOf } from "./exits.ts";
import { asText, reportOf } from "./report.ts";
import { activityOf, isAllSkipped, phaseOf, type Snapshot, statusOf } from "./status.ts";

export const HOW_TO_PAUSE = " (/loop_pause pauses)";

/** The commands that land or push a finished background loop's branch. */
function endingsOf(snapshot: Snapshot): Next[] {
  const { name: loop, base } = snapshot.context.task.background ?? {};
  if (!loop || phaseOf(snapshot.value) !== "done") return [];
  if (isAllSkipped(snapshot)) return [REVISE, { command: "drop", loop, purpose: "close the ticket" }];
  return [
    { command: "land", loop, purpose: `check its merge with ${base}, and land it` },
    { command: "pr", loop, purpose: "push it, and open or update its pull request" },
    REVISE,
  ];
}

/** A line for a user who is elsewhere, when a background loop needs them or has ended. */
export function noticeOf(snapshot: Snapshot): Message | undefined {
  const { name, phase, reason, questions, flags } = statusOf(snapshot);
  if (!name) return undefined;
  const said: Record<string, string> = {
    awaiting_approval: "has a plan for you",
    paused: `has paused: ${oneLine(reason?.message ?? "", 160)}`,
    done: `is done${flags.length > 0 ? `, with ${counted(flags.length, "flag")}` : ""}`,
    stopped: "has stopped",
  };
  return {
    text: `Background loop ${name} ${said[phase] ?? `asks for ${oneLine(questions?.join(", ") ?? "")}`}`,
    next: [{ command: "open", loop: name, purpose: "go to its session" }],
    isRest: true,
  };
}

/** What a loop says when it comes to wait, or ends. */
export function describeRest(snapshot: Snapshot): Message {
  const { plan, pause } = snapshot.context;
  const phase = phaseOf(snapshot.value);
  const rest = { next: [...movesOf(snapshot), ...endingsOf(snapshot)], isRest: true };
  if (phase === "awaiting_approval")
    return { ...rest, text: lines(plan.proposal?.text, " "), aside: "\nOr answer here, for a new plan." };
  if (phase !== "paused") return { ...rest, text: asText(reportOf(snapshot)) };
  const where = plan.approved ? ` at step ${stepNumber(snapshot.context)}` : "";
  return { ...rest, text: lines(`LoopCraft has paused${where} (${pause.reason?.code}).`, pause.reason?.message, " ") };
}

function describeCommit({ context }: Snapshot): string {
  const { steps } = context.plan;
  const index = steps.findLastIndex(({ status }) => status === "done");
  const { commit, flags = [] } = steps[index] ?? {};
  return `Step ${index + 1} of ${steps.length} passed, and is committed as ${commit?.slice(0, 7)}${flags.length > 0 ? `, with ${counted(flags.length, "flag")} for you` : ""}.`;
}

const describeTransient = (output: Event["output"]): string | undefined =>
  TRANSIENT_ERRORS[output?.ending?.kind ?? "rate_limited"];

/** What the chart's `tell_user(…)` says. */
export const MESSAGES: Record<string, (snapshot: Snapshot, event: Event) => Message | string> = {
  news: (_, { output }) => output?.news ?? "",
  proposal: describeRest,
  auto_approval: ({ context }) => lines(context.plan.proposal?.text, " ", "autoApprove is on, so the work begins."),
  unapprovable: (_, { error }) => ({
    text: `Nothing was approved. ${messageOf(error)}`,
    next: [{ command: "approve", purpose: "try again, once that is fixed" }],
    isRest: true,
  }),
  how_to_approve: () => ({
    text: "A message does not approve the plan.",
    next: [{ command: "approve", purpose: "run the plan" }],
  }),
  activity: ({ value }) => ({ text: `${activityOf(value)}…`, aside: HOW_TO_PAUSE }),
  fallback: ({ context }, { output }) => {
    const { limited } = context.spending;
    const [next] = without([context.task.config.models.fallback ?? []].flat(), limited);
    return `${describeTransient(output)}, so ${next} goes on in place of ${limited.at(-1)} until the next step.`;
  },
  delay: ({ context }, { output }) => ({
    text: `${describeTransient(output)}. Trying again in ${backoff(context.spending.waits) / 1000} s.`,
    aside: HOW_TO_PAUSE,
  }),
  failure: ({ context }) => {
    const { verdict } = context.step;
    if (!verdict) return "";
    return lines(
      `Step ${stepNumber(context)} is sent back: ${headline(verdict)}.`,
      verdict.stage !== NO_CHANGE && describeFindings(verdict, 300),
    );
  },
  question: ({ context }) =>
    lines(
      `Step ${stepNumber(context)} passes its checks, and the agent is asked about this:`,
      describeFindings(verdictFromFindings("question", context.step.question ?? []), 300),
    ),
  unmet: ({ context }) =>
    lines(
      `The tester's tests fail, so step ${stepNumber(context)} is added for these requirements:`,
      requirementsOf(context).flatMap(({ status, text }) => (status === "unmet" ? `- ${oneLine(text)}` : [])),
    ),
  skip: ({ context }) => lines(`Step ${stepNumber(context)} is skipped.`, context.pause.reason?.message),
  commit: describeCommit,
  pause: describeRest,
  report: describeRest,
};
