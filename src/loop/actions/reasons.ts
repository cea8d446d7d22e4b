import { FILES } from "../../base/files.ts";
import { messageOf } from "../../base/problem.ts";
import { counted, lines } from "../../base/text.ts";
import { GitProblem } from "../../git/git.ts";
import type { Ending } from "../../session/host.ts";
import { placeOf } from "../../verify/evidence.ts";
import { listsFailures } from "../../verify/stages/traits.ts";
import { describeFindings, doubtsIn, refusalsIn, type Verdict } from "../../verify/verdict.ts";
import type { LoopContext, Offer, Patch, Reason } from "../context.ts";
import type { Event } from "../events.ts";
import { isBudgetSpent } from "../guards.ts";
import { describeSpending } from "../spending.ts";

type Cause = [code: Reason["code"], message: string, offer?: Offer, logs?: string[]];

function ofEnding({ task: { config } }: LoopContext, { output }: Event): Cause {
  const { ending, news } = output ?? {};
  const causes: Partial<Record<Ending["kind"], Cause>> = {
    finished: ["provider", news ?? ""],
    aborted: ["abort", "The turn was interrupted."],
    deleted: ["abort", "The loop's session was deleted, or moved to another folder. Resume from any other."],
    rejected: ["permission", `A request of the agent's was rejected: ${ending?.text}`],
    repeating: ["stalled", "The agent made the same tool call again and again, and was stopped."],
    timeout: ["stalled", `The turn outlasted turnTimeoutMinutes (${config.turnTimeoutMinutes}), and was stopped.`],
    rate_limited: ["provider", `The provider's rate limit has lasted an hour: ${ending?.text}`],
    overloaded: ["provider", `The provider has been down or overloaded for an hour: ${ending?.text}`],
    garbled: ["provider", "The model's answers have been malformed for an hour. Try another model."],
    out_of_quota: [
      "provider",
      `The provider's quota is spent. Raise it, or resume with another model: ${ending?.text}`,
    ],
  };
  return causes[ending?.kind ?? "failed"] ?? ["provider", `The model gave no answer: ${ending?.text}`];
}

/** The user may accept a verdict only if every one of its findings can be accepted. */
export function offerOf(of: "step" | "backup" | "final" | "end", verdict: Verdict | undefined): Offer | undefined {
  if (!verdict || verdict.acceptable.length < verdict.count) return undefined;
  const { faults, count } = verdict;
  const shown = faults.map((fault) => placeOf(fault) + fault.message);
  return {
    of,
    faults: verdict.acceptable,
    shown: count > faults.length ? [...shown, `${count - faults.length} more.`] : shown,
  };
}

/** A check's whole output is in its log. Any other finding is for the user to judge, so all of it is shown. */
const describeVerdict = (verdict: Verdict): string =>
  describeFindings({ ...verdict, log: undefined }, listsFailures(verdict.stage) ? undefined : Number.POSITIVE_INFINITY);

const withVerdict = (
  code: Reason["code"],
  lead: string,
  of: Parameters<typeof offerOf>[0],
  verdict?: Verdict,
): Cause => [
  code,
  lines(lead, verdict && describeVerdict(verdict)),
  offerOf(of, verdict),
  verdict?.log ? [verdict.log] : [],
];

export const CAUSES: Record<string, (context: LoopContext, event: Event) => Cause> = {
  user: () => ["user", "It was asked to pause."],
  rollback: ({ pause }) => ["user", `The loop is back at the start of step ${pause.rollbackTo}.`],
  restart: () => ["restart", "OpenCode ended, or unloaded LoopCraft, while the loop was running."],
  error: (_, { error }) => [error instanceof GitProblem ? "git" : "error", messageOf(error)],
  budget: (context) => [
    "budget",
    `${describeSpending(context)}${isBudgetSpent(context) ? "" : " It has been raised, so the loop can go on."}`,
  ],
  blocked: ({ turn }) => ["blocked", `The agent says that it is blocked: ${turn.report?.summary}`],
  refusals: ({ refusals: { all, inRow } }) => [
    "permission",
    lines(
      `The agent was refused ${inRow} times. Allow in opencode.json what it needs, or give it a hint.`,
      all.slice(-inRow).map((each) => `- ${each}`),
    ),
  ],
  ending: ofEnding,
  plan: ({ plan }) => [
    "plan",
    `No usable plan after ${counted(plan.retries + Number(!plan.given), "turn")}. ${plan.complaint}`,
  ],
  baseline: (_, { output }) => [
    "check",
    output?.news ?? "",
    { of: "baseline", results: output?.results ?? {} },
    output?.logs,
  ],
  branch: (_, { output }) => ["git", output?.news ?? ""],
  missing: (_, { output }) => ["check", output?.news ?? ""],
  unstable: (_, { output }) => [
    "check",
    `Files change each time that the step is verified: ${output?.news}. If a check or a git hook writes them, ignore and untrack them.`,
  ],
  backup: (_, { output }) =>
    withVerdict(
      "finding",
      "Your uncommitted work is committed first, as a backup, and this would be in it. Fix it, or ignore the file.",
      "backup",
      output?.verdict,
    ),
  final: ({ step }) =>
    withVerdict("check", "Every step has run, but the final checks fail.", "final", refusalsIn(step.evidence)),
  doubt({ step }) {
    const [code, message, offer] = withVerdict(
      "finding",
      "The checks pass, and this is for you to judge.",
      "step",
      doubtsIn(step.evidence),
    );
    return [code, lines(message, step.summary && `The agent says: ${step.summary}`), offer];
  },
  last_doubt({ step, tester }) {
    const lead = "Every step has run, and this is for you to judge.";
    const [code, message, offer] = withVerdict("finding", lead, "end", doubtsIn(step.evidence));
    return [code, lines(message, tester.objection), offer];
  },
  finding: ({ step }) =>
    withVerdict("finding", "A finding is still there after the agent was asked to fix it.", "step", step.verdict),
  oscillation: ({ step, task }) =>
    withVerdict(
      "oscillation",
      `The same failure has come ${task.config.oscillation.repeats} times, so the agent is going in circles.`,
      "step",
      step.verdict,
    ),
  unstartable: ({ step }) =>
    withVerdict(
      "check",
      `A check cannot start, and the agent has not made it. Fix it in ${FILES.plan}, or install what it needs.`,
      "step",
      step.verdict,
    ),
  attempts: ({ step }) =>
    withVerdict("attempts", `${counted(step.failures.length, "attempt")} did not pass.`, "step", step.verdict),
};

/** The chart's `because(cause)`. */
export function because(context: LoopContext, event: Event, cause: string): Patch {
  const [code, text, offer, logs = []] = CAUSES[cause]?.(context, event) ?? ["error", cause];
  const message = lines(
    text.trim(),
    logs.map((log) => `Full output: ${log}`),
  );
  const log = logs.join(", ") || undefined;
  const withoutLogs = log && text.trim();
  return {
    pause: { reason: { code, message }, cause, withoutLogs, log, offer, hints: context.task.hints.length },
    turn: { questions: {} },
  };
}
