import { lines } from "../../base/text.ts";
import { setMergeHead } from "../../git/merge.ts";
import { requireEvidence } from "../../verify/gate.ts";
import { countTestFiles } from "../../verify/protections.ts";
import { adoptOthersChanges, findUnrecordedCommit } from "../../workspace/history.ts";
import { findUnrecordedRevert } from "../../workspace/rollback.ts";
import { changeOf, judgedFiles, stagesOf } from "../change.ts";
import { type LoopContext, patched } from "../context.ts";
import { actor, HANDS_OVER, type ResultOf } from "../contracts.ts";
import type { Environment } from "../environment.ts";
import { trailersOf } from "./committing.ts";
import { guardProtected, handBack } from "./owning.ts";
import { afterRollback, rollbackTrailer } from "./rollback.ts";
import { endLeftovers, endTurn } from "./turns.ts";

const OUTCOMES = {
  recorded: { writes: ["workspace", "step", "plan", "baseline", "final", "tester"], ...HANDS_OVER },
  /** The step's commit was made just before the loop was interrupted. */
  committed: { writes: ["workspace", "step"], ...HANDS_OVER },
} satisfies Parameters<typeof actor>[0]["outcomes"];

/** Finishes a commit or a rollback that was cut short, and notes the files as the loop leaves them. */
async function record(environment: Environment, context: LoopContext): Promise<ResultOf<typeof OUTCOMES>> {
  const { workspace } = environment;
  const { step, pause, workspace: state } = context;
  await endTurn(environment, context);
  await endLeftovers(environment, context);
  const undone = guardProtected(environment, context);
  const reverted = pause.rollbackTo && (await findUnrecordedRevert(workspace, state, rollbackTrailer(context)));
  const rolledBack = reverted ? { ...afterRollback(context, true), workspace: reverted } : {};
  const isCommitting = step.progress === "committing" && state.owner.is !== "user";
  if (isCommitting && step.merge) setMergeHead(workspace.repository, undefined);
  const committed =
    isCommitting &&
    (await findUnrecordedCommit(workspace, state, { trailers: trailersOf(context), keep: step.judged?.tree }));
  const { news, patch } = await handBack(
    environment,
    patched(context, committed ? { workspace: committed } : rolledBack),
  );
  if (committed) return { outcome: "committed", patch };
  return {
    outcome: "recorded",
    news: lines(undone, news),
    patch: { ...patch, ...rolledBack, workspace: patch.workspace },
  };
}

export const recordWorkspace = actor({ outcomes: OUTCOMES, run: record });

/** No turn has run since the final checks began, so a file that has changed since is not the agent's work. */
export const finishWorkspace = actor({
  outcomes: { recorded: { writes: ["workspace", "step", "final", "baseline"], ...HANDS_OVER } },
  async run(environment, context) {
    const { workspace } = environment;
    requireEvidence(stagesOf(context), changeOf(context));
    const now = await workspace.snapshot();
    const state = await adoptOthersChanges(workspace, context.workspace, [judgedFiles(context), now]);
    const { news, patch } = await handBack(environment, patched(context, { workspace: state }));
    await workspace.close(context.task.config);
    const baseline = { testFiles: await countTestFiles(workspace.repository, now.tree) };
    return { outcome: "recorded", news, patch: { ...patch, baseline, final: { commit: context.workspace.head } } };
  },
});

export const closeWorkspace = actor({
  outcomes: OUTCOMES,
  async run(environment, context) {
    const result = await record(environment, context);
    await environment.workspace.close(context.task.config);
    return result;
  },
});
