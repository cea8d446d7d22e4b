import { without } from "../../base/lists.ts";
import { lines, some } from "../../base/text.ts";
import { gatherChecks } from "../../checks/find.ts";
import { hookStamp } from "../../git/hooks.ts";
import { requireNothingUnderWay, underWay } from "../../git/repository.ts";
import { backupStage } from "../../verify/backup.ts";
import { verdictOf } from "../../verify/verdict.ts";
import { handOver, takeOver as takeFiles } from "../../workspace/handover.ts";
import {
  backUp as commitBackup,
  departure,
  requireSameLine,
  uncommitAgentWork,
  usersWork,
} from "../../workspace/history.ts";
import { undoProtected } from "../../workspace/protected.ts";
import { treesOf, type WorkspaceState } from "../../workspace/state.ts";
import { carryAll } from "../../workspace/user-edits.ts";
import type { LoopContext, Work } from "../context.ts";
import { ABOUT_THE_FILES, actor } from "../contracts.ts";
import type { Environment } from "../environment.ts";
import { judge } from "./stages.ts";

// The files pass between the user and the loop.

export interface Owned {
  news: string;
  patch: { workspace: WorkspaceState; step: Partial<Work>; baseline?: Partial<LoopContext["baseline"]> };
}

/** What the workspace has to say that it had not said before. */
export const newNotes = (before: WorkspaceState, after: WorkspaceState): string[] => without(after.notes, before.notes);

/** Undoes what a turn of the loop did to the files that none may change. A turn that the user began is shown at the resume. */
export const guardProtected = ({ workspace }: Environment, { id, plan, workspace: state }: LoopContext): string =>
  plan.approved && state.owner.is === "loop" ? undoProtected(workspace.dir, id, state.protectedFiles) : "";

/** Gives the files to the user, with what the step is judged against kept from git's garbage collection. */
export async function handBack(
  { workspace }: Environment,
  { step, workspace: before }: LoopContext,
): Promise<Owned & { patch: { baseline?: never } }> {
  const state = await handOver(
    workspace,
    before,
    step.failed.map(({ tree }) => tree),
  );
  const hook =
    step.hook && before.owner.is !== "user"
      ? { ...step.hook, atPause: await hookStamp(workspace.repository) }
      : step.hook;
  return { news: lines(newNotes(before, state)), patch: { workspace: state, step: { hook } } };
}

/** Takes the files over. What the user did to them is never held against the agent. */
export async function takeBack({ workspace }: Environment, context: LoopContext, is: "loop" | "chat"): Promise<Owned> {
  const { repository, dir } = workspace;
  const { step, baseline, task } = context;
  const { state, changes, paths, shared } = await takeFiles(workspace, context.workspace, is);
  // Only the user drops a check: by removing what it was found in.
  const found = paths.length > 0 ? await gatherChecks(dir, task.config) : baseline.checks;
  const dropped = baseline.checks.filter(({ name }) => !found.some((check) => check.name === name));
  const failed = await Promise.all(
    step.failed.map(async (each) => ({ ...each, tree: await carryAll(repository, changes, each.tree) })),
  );
  const isUsersHook =
    step.hook && context.workspace.owner.is === "user" && step.hook.atPause !== (await hookStamp(repository));
  return {
    news: lines(
      newNotes(context.workspace, state),
      dropped.length > 0 && `No longer a check: ${some(dropped.map(({ command }) => command))}`,
    ),
    patch: {
      workspace: state,
      baseline: { checks: without(baseline.checks, dropped) },
      step: {
        failed,
        mayBeEmpty: step.mayBeEmpty || shared,
        hook: isUsersHook ? undefined : step.hook,
        checks: paths.length > 0 ? [] : step.checks,
      },
    },
  };
}

const TAKEN = { taken: { writes: ["workspace", "baseline", "step"] } } satisfies Parameters<
  typeof actor
>[0]["outcomes"];

export const takeOver = actor({
  invalidates: ABOUT_THE_FILES,
  outcomes: TAKEN,
  async run(environment, context) {
    await requireNothingUnderWay(environment.workspace.repository);
    return { outcome: "taken", ...(await takeBack(environment, context, "loop")) };
  },
});

export const takeOverForChat = actor({
  invalidates: ABOUT_THE_FILES,
  outcomes: { ...TAKEN, elsewhere: { writes: [] } },
  async run(environment, context) {
    const { workspace } = environment;
    // On another branch, or in the middle of a merge, the user is at work of their own, and the agent helps with that.
    const isElsewhere =
      (await underWay(workspace.repository)) ??
      (await departure(workspace, context.workspace, await workspace.snapshot()));
    return isElsewhere
      ? { outcome: "elsewhere" }
      : { outcome: "taken", ...(await takeBack(environment, context, "chat")) };
  },
});

export const recordChat = actor({
  outcomes: { recorded: { writes: ["workspace", "step"] } },
  run: async (environment, context) => ({ outcome: "recorded", ...(await handBack(environment, context)) }),
});

export const backUp = actor({
  needs: ["approved"],
  invalidates: ABOUT_THE_FILES,
  outcomes: { saved: { writes: ["workspace"] }, refused: { writes: [] } },
  async run(environment, context, signal) {
    const { workspace } = environment;
    const trees = treesOf(context.workspace);
    if (trees.base === trees.committed && context.workspace.head) return { outcome: "saved" };
    const now = await uncommitAgentWork(workspace, context.workspace);
    await requireSameLine(workspace, context.workspace, now);
    const { from, to } = await usersWork(workspace, context.workspace, now);
    const { evidence } = await judge(environment, context, backupStage, signal, { base: from, tree: to, added: [] });
    if (evidence.outcome === "fail") return { outcome: "refused", verdict: verdictOf(evidence) };
    const head = now.head && from === to ? now.head : await commitBackup(workspace, now, to);
    const backups = [...context.workspace.backups, ...(head === now.head ? [] : [head])];
    return { outcome: "saved", patch: { workspace: { head, backups, trees: { ...trees, committed: trees.base } } } };
  },
});
