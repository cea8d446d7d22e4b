import { lines, oneLine } from "../../base/text.ts";
import type { Ending } from "../../session/host.ts";
import { type Finding, findingsIn } from "../../verify/evidence.ts";
import { UNMET } from "../../verify/requirements/spec.ts";
import { type LoopContext, NO_WORK, type Patch } from "../context.ts";
import type { Event } from "../events.ts";
import { agentSays, pending, titleLike } from "../plan/steps.ts";
import { currentStep, reasonWithoutLogs } from "../progress.ts";
import { requirementsFrom } from "../requirements/submission.ts";

// The actions for the tester's turns, and for the steps that repair unmet requirements.

export const MAX_REPAIRS = 2;

/** The tester is to bring the requirements up to date with what the user has written. */
export function withRequest({ task, tester }: LoopContext, request: string | undefined): Patch["tester"] {
  return task.config.acceptance && request ? { requests: [...tester.requests, request] } : {};
}

/** If the tester's call was refused, the requirements of its last accepted call are kept. */
export const keepSpec = (_: LoopContext, { spec, refusal }: Event): Patch => ({
  tester: spec ? { spec, why: undefined, hasSubmitted: true } : { why: `The tester's call was refused. ${refusal}` },
});

const WHY_NOTHING: Partial<Record<Ending["kind"], string>> = {
  finished: "The tester submitted no tests.",
  timeout: "The tester did not end in time.",
  repeating: "The tester went in circles, and was stopped.",
  budget: "The tester reached its limit of tool calls or cost, and was stopped.",
};

/** The ticket's criteria count even if the tester gave nothing. After a provider's error, a resume asks it again. */
export function closeSpec(context: LoopContext, { output }: Event): Patch {
  const { spec, why, requests, hasSubmitted } = context.tester;
  const { kind = "failed", text = "" } = output?.ending ?? {};
  const written = spec.requirements.filter(({ isAdded }) => !isAdded);
  const cause = why ?? WHY_NOTHING[kind] ?? `The tester gave no answer: ${oneLine(text, 300)}`;
  return {
    tester: {
      spec: { ...spec, requirements: requirementsFrom(context, written) },
      isWritten: hasSubmitted || kind !== "failed",
      answered: requests.length,
      why: hasSubmitted && kind === "finished" ? undefined : cause,
    },
  };
}

export const unmetIn = ({ step }: LoopContext): Finding[] =>
  findingsIn(step.evidence, "doubt").filter(({ source }) => source === UNMET);

function titleOf({ plan, tester }: LoopContext, unmet: Finding[]): string {
  const { text = "" } = tester.spec.requirements.find(({ key }) => key === unmet[0]?.key) ?? {};
  const what = unmet.length > 1 ? `${unmet.length} more requirements` : `a requirement: ${text}`;
  return titleLike(plan.steps, `meet ${what}`);
}

/** The agent gets the goal's words, the failures, and the tests that failed. */
export function addRepairStep(context: LoopContext): Patch {
  const { plan, step, tester } = context;
  const unmet = unmetIn(context);
  const details = lines(
    unmet.slice(0, 20).map(({ message }) => `${message}\n`),
    step.evidence.flatMap(({ failedTests }) => failedTests ?? []),
  );
  const repair = pending({ title: titleOf(context, unmet), details, added: true, optional: true, repairs: true });
  return { plan: { steps: [...plan.steps, repair] }, tester: { repairs: tester.repairs + 1 }, step: NO_WORK };
}

/** An agent that has declined or failed a repair is not asked again. Its words go to the user, beside the test's. */
export function keepObjection(context: LoopContext): Patch {
  const { step, pause, turn, workspace } = context;
  const { title, repairs, revises } = currentStep(context) ?? {};
  const isOwnChoice = turn.report?.status === "blocked" || !pause.reason;
  const objection = isOwnChoice
    ? agentSays(turn.report?.summary ?? step.summary)
    : `The agent's repair failed: ${oneLine(reasonWithoutLogs(context), 600)}`;
  // LoopCraft posts no reply to a review, so the report is where a reviewer reads this.
  const note = `Nothing was changed for "${title}". ${objection}`.trim();
  if (revises) return { workspace: { notes: [...workspace.notes, note] } };
  return repairs ? { tester: { repairs: MAX_REPAIRS, objection } } : {};
}
