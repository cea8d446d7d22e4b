import { commit, shelve, stage as stageTree } from "../../project/commits.ts";
import { git } from "../../project/git.ts";
import { carry } from "../../project/trees.ts";
import { look, restoreTree, treeOf } from "../../project/worktree.ts";
import { type LoopContext, Step, stepNumber } from "../context.ts";
import { undoFixed } from "../fixed.ts";
import { lines } from "../status.ts";
import { absorb, backUp, landed, reclaim, requireSameLine } from "./history.ts";
import type { LoopEffect, Stage } from "./stage.ts";

/** Removes the agent's uncommitted work, after shelving it. The user's is in HEAD by then, and stays. */
async function discard(stage: Stage, context: LoopContext): Promise<Partial<LoopContext>> {
  const { repository } = stage;
  const { pausedAt, leftovers, id } = context;
  await landed(stage, context, false);
  if (!pausedAt) await undoFixed(repository.dir, context);
  const now = await reclaim(stage, context);
  await requireSameLine(stage, context, now);
  const learned = await absorb(stage, context, now);
  const work = learned.work ?? context.work;
  if (!work) return { ...learned, news: "", pausedAt: pausedAt && now.tree };
  const base = await treeOf(repository, learned.head);
  const ref =
    base !== now.tree && (await shelve(repository, `${id}/step-${stepNumber(context)}`, now.tree, learned.head));
  await stageTree(repository, base);
  await restoreTree(repository, base, leftovers);
  return {
    ...learned,
    work: { ...work, base, judged: undefined, verdictDue: false, shared: false, failed: [], checks: [], accepted: [] },
    acceptable: undefined,
    pausedAt: pausedAt && base,
    news: lines(ref && `The work on step ${stepNumber(context)} was rolled back. It is kept in ${ref}.`),
  };
}

export const discardStep: LoopEffect = async (stage, context) => ({ learned: await discard(stage, context) });

/** Undoes the commits of a step and all later ones by a new commit. Where the user changed the same lines, theirs stay. */
export const goBack: LoopEffect = async (stage, context) => {
  const { repository } = stage;
  const { rollbackTo = 1, leftovers, id } = context;
  const discarded = await discard(stage, context);
  const commits = context.steps.slice(rollbackTo - 1).flatMap((step) => step.commit ?? []);
  const steps = context.steps.map((step, index) =>
    index + 1 < rollbackTo
      ? step
      : Step.parse({
          ...step,
          status: "pending",
          attempts: 0,
          commit: undefined,
          summary: undefined,
          verdicts: [],
          caveats: [],
        }),
  );
  const learned = { ...discarded, steps, work: undefined, final: undefined, finalAccepted: false };
  if (commits.length === 0) return { learned };
  const now = await look(repository, leftovers);
  const ref = await shelve(repository, `${id}/before-rollback`, now.tree, await backUp(stage, context, now, now.tree));
  let tree = now.tree;
  for (const each of commits.toReversed()) tree = await carry(repository, { from: each, to: `${each}^` }, tree, "onto");
  await restoreTree(repository, tree, leftovers);
  await commit(repository, {
    tree,
    message: `revert(loopcraft): go back to before step ${rollbackTo}\n\nLoopcraft-Rollback: ${rollbackTo}\n`,
  });
  const head = await git(repository.root, ["rev-parse", "HEAD"]);
  const news = lines(
    discarded.news,
    `Commit ${head.slice(0, 7)} goes back to before step ${rollbackTo}. What it removes is in ${ref}.`,
  );
  // Tests and checks went with their steps, so the baseline is taken again.
  return { learned: { ...learned, head, news, known: undefined, checks: [], pausedAt: context.pausedAt && tree } };
};
