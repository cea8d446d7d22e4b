import { lines } from "../../base/text.ts";
import { setMergeHead } from "../../git/merge.ts";
import { adoptOthersChanges, findUnrecordedCommit } from "../../workspace/history.ts";
import { findUnrecordedRevert } from "../../workspace/rollback.ts";
import { type LoopContext, patched } from "../context.ts";
import { actor, type ResultOf } from "../contracts.ts";
import type { Environment } from "../environment.ts";
import { trailersOf } from "./committing.ts";
import { guardProtected, handBack } from "./owning.ts";
import { afterRollback, rollbackTrailer } from "./rollback.ts";
import { endLeftovers, endTurn } from "./turns.ts";

const OUTCOMES = {
  recorded: { writes: ["workspace", "step", "plan", "baseline", "final"] },
  /** The step's commit was made, and the loop had not heard. */
  committed: { writes: ["workspace", "step"] },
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

/** No turn has run since the final checks began, so what has changed since is no work of the agent's. */
export const finishWorkspace = actor({
  outcomes: { recorded: { writes: ["workspace", "step"] } },
  async run(environment, context) {
    const { workspace } = environment;
    const now = await workspace.snapshot();
    const checked = context.step.evidence.find(({ stage }) => stage === "final") ?? now;
    const state = await adoptOthersChanges(workspace, context.workspace, [checked, now]);
    const result = await handBack(environment, patched(context, { workspace: state }));
    await workspace.close(context.task.config);
    return { outcome: "recorded", ...result };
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
