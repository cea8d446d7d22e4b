import { isDeepStrictEqual } from "node:util";
import { without } from "../../base/lists.ts";
import { lines, some } from "../../base/text.ts";
import { summarize } from "../../git/diff.ts";
import { gitOrNothing } from "../../git/git.ts";
import { changedPaths } from "../../git/trees.ts";
import { withNotes } from "../../workspace/handover.ts";
import { requireSameLine, uncommitAgentWork } from "../../workspace/history.ts";
import { treesOf } from "../../workspace/state.ts";
import { unreachableIn } from "../../workspace/workspace.ts";
import { stageOf } from "../change.ts";
import { NO_WORK, type Work } from "../context.ts";
import { ABOUT_THE_FILES, actor, READY } from "../contracts.ts";
import { currentStep } from "../progress.ts";
import { quietFiles } from "./baseline.ts";
import { guardProtected, newNotes } from "./owning.ts";
import { endLeftovers } from "./turns.ts";

// Before the stages run, the files are hashed into the tree that all of them judge.

export const collectStep = actor({
  needs: READY,
  invalidates: ABOUT_THE_FILES,
  outcomes: {
    collected: { writes: ["workspace", "step"], ensures: ["collected"], resets: ["reruns"] },
    unchanged: { writes: ["workspace", "step"], ensures: ["collected"], resets: ["reruns"] },
  },
  needsNoSave: () => true,
  async run(environment, context, signal) {
    const { workspace, sessions } = environment;
    const { repository } = workspace;
    const { base } = treesOf(context.workspace);
    await sessions.quiet(context.task.session, signal);
    const ended = await endLeftovers(environment, context);
    const undone = guardProtected(environment, context);
    await workspace.revealHiddenChanges();
    const now = await workspace.withoutBuildOutput(base, await uncommitAgentWork(workspace, context.workspace));
    await requireSameLine(workspace, context.workspace, now);
    const state = withNotes(workspace, { ...context.workspace, head: now.head }, now);
    const { paths, size } = await summarize(repository.root, base, now.tree);
    const merges = currentStep(context)?.merges;
    const judged = {
      tree: now.tree,
      added: now.added,
      paths,
      prefix: repository.prefix,
      unreachable: unreachableIn(now, repository.root),
      hidden: await workspace.hiddenIn(now),
      ...(merges && { whole: { since: merges, paths: await changedPaths(repository, merges, now.tree) } }),
    };
    // If the agent has answered a question and changed nothing, the slow stages would find the same again.
    const { attemptOpen, asked, judged: before, evidence: earlier } = context.step;
    const isSame = attemptOpen && asked.length > 0 && isDeepStrictEqual(judged, before);
    const evidence = isSame ? earlier.filter(({ stage }) => stageOf(context, stage).does !== "read") : [];
    const step = { progress: "unjudged", judged, size, evidence, reruns: 0 } satisfies Partial<Work>;
    return {
      outcome: now.tree === base ? "unchanged" : "collected",
      news: lines(ended, undone, newNotes(context.workspace, state)),
      patch: { workspace: state, step },
    };
  },
});

export const collectWhole = actor({
  needs: READY,
  invalidates: ABOUT_THE_FILES,
  outcomes: {
    collected: { writes: ["step"], ensures: ["collected"] },
    /** The agent has changed files since the last step, in answer to a message. */
    unjudged: { writes: [] },
  },
  async run(environment, context, signal) {
    const { repository, dir } = environment.workspace;
    const { plan, workspace: state } = context;
    const { base, origin, committed } = treesOf(state);
    await environment.sessions.quiet(context.task.session, signal);
    guardProtected(environment, context);
    const { tree, added, changed } = await quietFiles(environment, context, signal);
    const unjudged = without(await changedPaths(repository, base, tree), state.mixed);
    if (unjudged.length > 0) return { outcome: "unjudged", news: some(unjudged) };
    const first = plan.steps.find(({ commit }) => commit)?.commit;
    const merged = plan.steps.findLast(({ merges, commit }) => merges && commit)?.merges;
    const since = merged ?? ((first && (await gitOrNothing(dir, ["rev-parse", `${first}^`]))) || state.head);
    const paths = await changedPaths(repository, origin, committed);
    const judged = { tree, added, since, paths, prefix: repository.prefix, unreachable: [], hidden: [], changed };
    return { outcome: "collected", patch: { step: { judged, evidence: NO_WORK.evidence } } };
  },
});
