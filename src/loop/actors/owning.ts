import { union, without } from "../../base/lists.ts";
import { lines, some } from "../../base/text.ts";
import { gatherChecks } from "../../checks/find.ts";
import { hookStamp } from "../../git/hooks.ts";
import { existingTrees, keepTrees } from "../../git/kept-trees.ts";
import { requireNothingUnderWay, underWay } from "../../git/repository.ts";
import { requireSandbox } from "../../sandbox/probe.ts";
import { isAccepted } from "../../verify/evidence.ts";
import { findLeaks } from "../../verify/leaks.ts";
import { maskFindings } from "../../verify/secrets.ts";
import { verdictFromFindings } from "../../verify/verdict.ts";
import { giveToUser, takeFromUser } from "../../workspace/handover.ts";
import { commitBackup, departure, requireSameLine, uncommitAgentWork, usersWork } from "../../workspace/history.ts";
import { undoProtected } from "../../workspace/protected.ts";
import { treesOf, type WorkspaceState } from "../../workspace/state.ts";
import { carryAll } from "../../workspace/user-edits.ts";
import type { LoopContext, Work } from "../context.ts";
import { ABOUT_THE_FILES, actor, HANDS_OVER } from "../contracts.ts";
import type { Environment } from "../environment.ts";

// The files pass between the user and the loop.

export interface Handover {
  news: string;
  patch: { workspace: WorkspaceState; step: Partial<Work>; baseline?: Partial<LoopContext["baseline"]> };
}

/** The notes that `after` has and `before` lacks. */
export const newNotes = (before: WorkspaceState, after: WorkspaceState): string[] => without(after.notes, before.notes);

/** Undoes the loop's changes to protected files. A change made in a chat is left, and shown for approval at the resume. */
export const guardProtected = ({ workspace }: Environment, { id, plan, workspace: state }: LoopContext): string =>
  plan.approved && state.owner.is === "loop" ? undoProtected(workspace.dir, id, state.protectedFiles) : "";

/** Hands the files to the user. The trees that the step is judged against are kept from git's garbage collection. */
export async function handBack(
  { workspace }: Environment,
  context: LoopContext,
): Promise<Handover & { patch: { baseline?: never } }> {
  const { step, workspace: before } = context;
  const state = await giveToUser(workspace, before);
  await keepTrees(workspace.repository, { ...context, workspace: state });
  const hook =
    step.hook && before.owner.is !== "user"
      ? { ...step.hook, atPause: await hookStamp(workspace.repository) }
      : step.hook;
  return { news: lines(newNotes(before, state)), patch: { workspace: state, step: { hook } } };
}

/** Takes the files over. The user's own changes never count as the agent's. */
export async function takeBack(
  { workspace }: Environment,
  context: LoopContext,
  is: "loop" | "chat",
): Promise<Handover> {
  const { repository, dir } = workspace;
  const { step, baseline, task } = context;
  const { state, changes, paths, shared } = await takeFromUser(workspace, context.workspace, is);
  // Only the user can drop a check, by removing the script or file that it was found in.
  const found = paths.length > 0 ? await gatherChecks(dir, task.config) : baseline.checks;
  const dropped = baseline.checks.filter(({ name }) => !found.some((check) => check.name === name));
  // Only a pause protects the trees of failed attempts, so after a crash `git gc` may have removed them.
  const left = await existingTrees(
    repository,
    step.failed.map(({ tree }) => tree),
  );
  const failed = await Promise.all(
    step.failed
      .filter(({ tree }) => left.includes(tree))
      .map(async (each) => ({ ...each, tree: await carryAll(repository, changes, each.tree) })),
  );
  await keepTrees(repository, { ...context, workspace: state, step: { ...step, failed } });
  const isUsersHook =
    step.hook && context.workspace.owner.is === "user" && step.hook.atPause !== (await hookStamp(repository));
  return {
    news: lines(
      newNotes(context.workspace, state),
      dropped.length > 0 && `No longer a check: ${some(dropped.map(({ command }) => command))}`,
    ),
    patch: {
      workspace: state,
      baseline: { checks: without(baseline.checks, dropped), lastPass: undefined },
      step: {
        failed,
        mayBeEmpty: step.mayBeEmpty || shared,
        hook: isUsersHook ? undefined : step.hook,
        checks: paths.length > 0 ? [] : step.checks,
      },
    },
  };
}

export const takeOver = actor({
  invalidates: [...ABOUT_THE_FILES, "user_has_files", "backed_up", "baseline_taken"],
  outcomes: { taken: { writes: ["workspace", "baseline", "step"], ensures: ["loop_has_files"] } },
  async run(environment, context) {
    await requireNothingUnderWay(environment.workspace.repository);
    const sandbox = union(context.workspace.sandbox, [await requireSandbox(context.task.config.sandbox)]);
    const { news, patch } = await takeBack(environment, context, "loop");
    return { outcome: "taken", news, patch: { ...patch, workspace: { ...patch.workspace, sandbox } } };
  },
});

export const takeOverForChat = actor({
  invalidates: [...ABOUT_THE_FILES, "user_has_files"],
  outcomes: { taken: { writes: ["workspace", "baseline", "step"] }, elsewhere: { writes: [] } },
  async run(environment, context) {
    const { workspace } = environment;
    // On another branch or during a merge, the user is doing other work. The agent's changes are then not the step's.
    const isElsewhere =
      (await underWay(workspace.repository)) ??
      (await departure(workspace, context.workspace, await workspace.snapshot()));
    return isElsewhere
      ? { outcome: "elsewhere" }
      : { outcome: "taken", ...(await takeBack(environment, context, "chat")) };
  },
});

export const recordChat = actor({
  outcomes: { recorded: { writes: ["workspace", "step"], ...HANDS_OVER } },
  run: async (environment, context) => ({ outcome: "recorded", ...(await handBack(environment, context)) }),
});

export const backUp = actor({
  needs: ["approved", "loop_has_files"],
  invalidates: ABOUT_THE_FILES,
  outcomes: { saved: { writes: ["workspace"], ensures: ["backed_up"] }, refused: { writes: [] } },
  async run(environment, context, signal) {
    const { workspace } = environment;
    const trees = treesOf(context.workspace);
    if (trees.base === trees.committed && context.workspace.head) return { outcome: "saved" };
    const now = await uncommitAgentWork(workspace, context.workspace);
    await requireSameLine(workspace, context.workspace, now);
    const { from, to } = await usersWork(workspace, context.workspace, now);
    const leaks = await findLeaks(workspace, from, to, signal);
    const open = leaks.filter((finding) => !isAccepted(context.step.accepted, "backup", finding));
    if (open.length > 0)
      return { outcome: "refused", verdict: verdictFromFindings("backup", await maskFindings(workspace, open)) };
    const head = now.head && from === to ? now.head : await commitBackup(workspace, now, to);
    const backups = [...context.workspace.backups, ...(head === now.head ? [] : [head])];
    return { outcome: "saved", patch: { workspace: { head, backups, trees: { ...trees, committed: trees.base } } } };
  },
});
