import { grouped } from "../../base/grouped.ts";
import { counted, oneLine } from "../../base/text.ts";
import { ACCEPTED, caveat, type Finding, findingsIn, isAccepted, newFinding } from "../evidence.ts";
import { type Lab, runMutants, runOldTests } from "../experiments/index.ts";
import type { Change, Stage, StageReport } from "../stage.ts";
import { cleanCopy, describeFailure, labOf, withOldResult } from "./experiments.ts";

// The experiments at a loop's end, on all that it has changed.

async function tryCleanCopy(lab: Lab, change: Change, isLandedLater: boolean): Promise<StageReport> {
  // A landing runs setup anew in any case.
  const result = await cleanCopy(lab, change, isLandedLater);
  if (result.outcome === "not measured")
    return { findings: [], lines: [`A clean copy was not measured, as ${result.why}.`] };
  if (result.outcome === "passed") return { findings: [], lines: ["The checks pass in a clean copy."] };
  const findings = result.runs.map((run) =>
    newFinding("refusal", "clean-copy", {
      key: `${run.check.command}:${change.tree}`,
      message: `The work needs something that is not committed or declared. In a clean copy of the last commit, ${describeFailure(run)}`,
    }),
  );
  const isOpen = findings.some((each) => !isAccepted(change.accepted, "copy", each));
  return { findings: isOpen ? findings : [caveat(ACCEPTED, "Accepted by you: the checks fail in a clean copy.")] };
}

/** A later step may have broken something that only the old version of a rewritten test checks. */
async function tryOldTests(lab: Lab, { tree, oldTests }: Change): Promise<Finding[]> {
  const found: Finding[] = [];
  for (const [base, group] of grouped(oldTests, (each) => each.base)) {
    const results = await runOldTests(lab, { base, tree, tests: group.map(({ test }) => test) });
    for (const [index, { finding }] of group.entries()) {
      const result = results[index];
      if (result?.outcome !== "failed") continue;
      const why = oneLine(result.message, 300);
      found.push(withOldResult(finding, `Its old version passed then, and fails after the later steps: ${why}`));
    }
  }
  return found;
}

const hasWork = ({ config, base, tree }: Change): boolean => config.experiments && base !== tree;

export const cleanCopyStage: Stage = {
  name: "copy",
  at: ["end"],
  does: "experiment",
  isDue: hasWork,
  async run(change, tools, signal) {
    const lab = labOf(change, tools, signal);
    const { findings, lines } = await tryCleanCopy(lab, change, tools.workspace.background !== undefined);
    const hasFailed = findingsIn(change.evidence, "refusal").length > 0;
    return { findings: [...findings, ...(hasFailed ? [] : await tryOldTests(lab, change))], lines };
  },
};

/** Mutants that survive are reported and never block. Maintainers' own tests miss about one simple mutant in ten. */
export const mutantsStage: Stage = {
  name: "mutants",
  at: ["end"],
  does: "experiment",
  raisesNoDoubt: true,
  isDue: (change) => hasWork(change) && change.config.mutants > 0,
  async run(change, tools, signal) {
    const { base, tree, config } = change;
    // Mutants are broken code, and must not reach the services that the user's .env gives access to.
    const lab = { ...labOf(change, tools, signal), bare: true };
    const result = await runMutants(lab, { base, tree, most: config.mutants });
    if (result.outcome === "not measured")
      return { findings: [], lines: [`Deliberate faults were not measured, as ${result.why}.`] };
    const { tried, survived } = result;
    const line = `The project's tests caught ${tried - survived.length} of ${counted(tried, "deliberate fault")}, which were made in a copy of the changed lines.`;
    return { findings: [], lines: tried > 0 ? [line] : [], mutants: { tried, survived } };
  },
};
