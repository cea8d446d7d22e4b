// What a loop's context says about its end, and about the commits that came after the end.
import { UNMET } from "../verify/requirements/spec.ts";
import type { LoopContext, Patch } from "./context.ts";
import type { LaterVerdict } from "./later.ts";
import type { Flag } from "./plan/steps.ts";
import { currentStep } from "./progress.ts";

export const NOT_FINISHED = {
  outcome: undefined,
  commit: undefined,
  caveats: [],
  evidence: [],
  mutants: undefined,
  requirements: [],
} satisfies Patch["final"];

/** The open flags, with their steps' numbers. A flag on a commit from after the loop's end counts as the last step's. */
export function flagsOf(context: LoopContext): (Flag & { step: number; isLater?: true })[] {
  const { steps } = context.plan;
  // Later commits were tried against the requirements again, and have their own flags for what is still unmet.
  const isOutdated = ({ rule }: Flag): boolean =>
    rule === UNMET && laterVerdictsOf(context).at(-1)?.requirements !== undefined;
  return [
    ...steps.flatMap(({ flags = [] }, index) =>
      flags.filter((flag) => !isOutdated(flag)).map((flag) => ({ step: index + 1, ...flag })),
    ),
    ...context.later.verdicts.flatMap(({ flags }) =>
      flags.map((flag) => ({ step: steps.length, ...flag, isLater: true as const })),
    ),
  ];
}

/** Whether the loop had ended, and is now at a landing's merge that is not committed yet. */
export const isRepairing = (context: LoopContext): boolean =>
  currentStep(context)?.merges !== undefined && context.final.outcome !== undefined;

/** The last commit that the loop itself has judged. */
export const endOf = ({ final, workspace }: LoopContext): string | undefined => final.commit ?? workspace.head;

/** The verdicts on commits that came after the loop's end, oldest first. */
export const laterVerdictsOf = (context: LoopContext): LaterVerdict[] =>
  context.later.verdicts.filter(({ end }) => end === endOf(context));

/** The last commit of the branch that the gate has judged. */
export const judgedTipOf = (context: LoopContext): string | undefined =>
  laterVerdictsOf(context).at(-1)?.tip ?? endOf(context);
