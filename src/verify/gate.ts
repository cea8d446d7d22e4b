import type { WorkTreeFiles } from "../git/snapshot.ts";
import { ACCEPTED, caveat, type Evidence, type Finding, isAccepted } from "./evidence.ts";
import { execFor } from "./exec.ts";
import { maskAll, maskFindings } from "./secrets.ts";
import type { Change, Stage, StageReport, Tools } from "./stage.ts";

// The gate: every tree that is committed, finished, landed or pushed is judged here, by one list of stages.

type Given = Omit<Tools, "exec">;

const isRequired = (stage: Stage, change: Change): boolean => stage.at.includes(change.at) && stage.isDue(change);

const evidenceOf = ({ name }: Stage, { evidence, tree }: Change): Evidence | undefined =>
  evidence.find((each) => each.stage === name && each.tree === tree);

/** Whether the stage has yet to judge this tree. */
export const isPending = (stage: Stage, change: Change): boolean =>
  isRequired(stage, change) && !evidenceOf(stage, change);

/** Throws unless every stage that is due has passed this very tree. */
export function requireEvidence(stages: Stage[], change: Change): void {
  const missing = stages.filter((stage) => isRequired(stage, change) && evidenceOf(stage, change)?.outcome !== "pass");
  if (missing.length > 0)
    throw new Error(`These files have not passed these stages: ${missing.map(({ name }) => name).join(", ")}.`);
}

/** Drops the findings that the user has accepted. At the end they become caveats, so that the report keeps them. */
const withoutAccepted = (stage: Stage, { accepted, at }: Change, findings: Finding[]): Finding[] =>
  findings.flatMap((finding) => {
    if (!isAccepted(accepted, stage.name, finding)) return finding;
    const isKept = at === "end" && finding.strength === "refusal";
    return isKept ? caveat(ACCEPTED, `Accepted by you: [${finding.source}] ${finding.message.split("\n")[0]}`) : [];
  });

/** Runs one stage. If the stage may have taken long, `after` is the work tree as it is afterwards. */
export async function runStage(
  stage: Stage,
  change: Change,
  { workspace, ask }: Given,
  signal: AbortSignal,
): Promise<{ evidence: Evidence; after?: WorkTreeFiles }> {
  const exec = execFor(workspace, change.title, stage.scopeOf?.(change) ?? change);
  const run = (): Promise<StageReport> => stage.run(change, { workspace, exec, ask }, signal);
  const restores = stage.does === "run";
  // At a step, files that change during any slow stage must be judged again.
  const watchesFiles = restores || (change.at === "step" && stage.does !== "read");
  const { result, after } =
    change.workTree && watchesFiles
      ? await workspace.whileChecking({ ...change.workTree, restores }, run)
      : { result: await run(), after: undefined };
  const findings = await maskFindings(workspace, withoutAccepted(stage, change, result.findings));
  const [why, ...lines] = await maskAll([result.why ?? "", ...(result.lines ?? [])], workspace);
  const outcome = findings.some(({ strength }) => strength === "refusal") ? "fail" : why ? "not measured" : "pass";
  return {
    evidence: { ...result, stage: stage.name, tree: change.tree, outcome, findings, lines, why: why || undefined },
    after,
  };
}

/**
 * Runs the pending stages in order, where no loop is running to step through them. It stops at a stage that could not
 * measure, or that found something which the user cannot accept. Returns all the evidence.
 */
export async function runGate(stages: Stage[], change: Change, given: Given, signal: AbortSignal): Promise<Evidence[]> {
  const all = [...change.evidence];
  for (const stage of stages) {
    const soFar = { ...change, evidence: all };
    if (!isPending(stage, soFar)) continue;
    const { evidence } = await runStage(stage, soFar, given, signal);
    all.push(evidence);
    if (isBlocking(evidence)) break;
  }
  return all;
}

export const isBlocking = ({ outcome, findings }: Evidence): boolean =>
  outcome === "not measured" || findings.some(({ strength, key }) => strength === "refusal" && !key);
