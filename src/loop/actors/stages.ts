import type { Snapshot } from "../../git/worktree.ts";
import type { Ending } from "../../session/host.ts";
import type { Evidence } from "../../verify/evidence.ts";
import { runStage, type Stage } from "../../verify/stage.ts";
import { whatMoved } from "../../workspace/history.ts";
import { treesOf } from "../../workspace/state.ts";
import type { LoopContext, Work } from "../context.ts";
import type { Environment } from "../environment.ts";
import { askReviewer, tidyEnding } from "./turns.ts";

export function judgedFiles({ step }: LoopContext): NonNullable<Work["judged"]> {
  if (!step.judged) throw new Error("the agent's changes were not collected");
  return step.judged;
}

export interface Judgment {
  evidence: Evidence;
  /** The step's evidence, with this in the place of the same stage's earlier. */
  all: Evidence[];
  /** The files after a stage that took time, and what of them is no longer as it was judged. */
  after?: Snapshot;
  moved?: string;
  /** How the reviewer's turn ended, if the stage asked one. */
  ending?: Ending;
}

/** Runs a stage on the files that were collected, or on `files`. */
export async function judge(
  environment: Environment,
  context: LoopContext,
  stage: Stage,
  signal: AbortSignal,
  files: { base?: string; tree: string; added: string[] } = judgedFiles(context),
): Promise<Judgment> {
  const { workspace } = environment;
  const { accepted, evidence: earlier } = context.step;
  let ending: Ending | undefined;
  const ask = async (...prompt: [string, object]): Promise<Ending> => {
    ending = await askReviewer(environment, context, prompt, signal);
    return ending;
  };
  const change = {
    base: treesOf(context.workspace).base,
    ...files,
    config: context.task.config,
    accepted,
    evidence: earlier,
  };
  const { evidence, after } = await runStage(stage, change, { workspace, ask }, signal);
  return {
    evidence,
    all: [...earlier.filter((each) => each.stage !== stage.name), evidence],
    after,
    moved: after && (await whatMoved(workspace, { ...context.workspace, tree: files.tree }, after)),
    ending: ending && (await tidyEnding(environment, ending)),
  };
}
