import { existsSync } from "node:fs";
import { join } from "node:path";
import { FILES } from "../base/files.ts";
import { union } from "../base/lists.ts";
import { Problem } from "../base/problem.ts";
import { oneLine } from "../base/text.ts";
import { gatherChecks, missingRuntime } from "../checks/find.ts";
import type { Config } from "../config/config.ts";
import { git } from "../git/git.ts";
import { keepTrees } from "../git/kept-trees.ts";
import { createRepository, hideOwnFiles, type Repository, requireGit } from "../git/repository.ts";
import { updateFiles } from "../git/restore.ts";
import type { AgentCommand } from "../loop/command.ts";
import { LoopContext } from "../loop/context.ts";
import type { Caller } from "../loop/events.ts";
import { requireGoal, titleOf } from "../loop/goal.ts";
import { hasEnded, phaseOf, type Snapshot } from "../loop/report/status.ts";
import { sharedWith } from "../loop/shared-budget.ts";
import { bringFiles, withCarried } from "../loop/store/carry.ts";
import { readLoop } from "../loop/store/read.ts";
import { newLoopId } from "../loop/store/state.ts";
import { requireSandbox } from "../sandbox/probe.ts";
import { ATTENDED, readOverride, unattendedDefaults } from "../session/budget.ts";
import type { AgentModel, Host } from "../session/host.ts";
import { mask } from "../verify/secrets.ts";
import type { StageFile } from "../verify/stages/stage-file.ts";
import { settingsDir } from "../workspace/background.ts";
import { takeFromUser } from "../workspace/handover.ts";
import { alreadyRunning, isLocked } from "../workspace/lock.ts";
import { readProtected } from "../workspace/protected.ts";
import { WorkspaceState } from "../workspace/state.ts";
import { rememberLeft } from "../workspace/user-edits.ts";
import { Workspace } from "../workspace/workspace.ts";
import { registered } from "./registry.ts";

export interface Start extends Caller, Omit<AgentCommand & { type: "start" }, "type"> {
  startedBy: LoopContext["task"]["startedBy"];
}

export function requireNoLoop(snapshot: Snapshot | undefined): void {
  if (!snapshot || hasEnded(phaseOf(snapshot.value))) return;
  const goal = oneLine(snapshot.context.task.title, 80);
  throw new Problem(`There is an unfinished loop: "${goal}".`, [
    { command: "status", purpose: "see where it is" },
    { command: "resume", purpose: "go on with it" },
    { command: "stop", purpose: "end it" },
  ]);
}

/** A work tree may have only one loop. A second loop would mistake the first loop's changes for the user's. */
export async function requireWorkTreeFree(repository: Repository): Promise<void> {
  const others = registered(repository).filter(({ root, dir }) => root === repository.root && dir !== repository.dir);
  for (const dir of new Set(others.map((entry) => entry.dir))) {
    const other = await readLoop(dir).catch(() => undefined);
    if (other && !hasEnded(phaseOf(other.value)))
      throw new Problem(
        `This work tree has an unfinished loop in ${dir}: "${oneLine(other.context.task.title, 80)}". Finish it, or stop it there.`,
      );
  }
}

export async function requireRuntimes(dir: string, config: Config): Promise<void> {
  for (const check of await gatherChecks(dir, config)) {
    const program = await missingRuntime(check, dir);
    if (program)
      throw new Problem(
        `The check \`${check.command}\` needs ${program}, which is not on the PATH. Install it, or set "checks" in ${FILES.config}.`,
      );
  }
}

/** Checks that the agent can work: OpenCode has its models, and the system can confine it. */
export async function requireAble(
  host: Host,
  { agent, model }: AgentModel,
  { models, sandbox }: Config,
  stages: StageFile[] = [],
): Promise<void> {
  const all = [model, ...Object.values(models).flat(), ...stages.flatMap((stage) => stage.model ?? [])];
  await Promise.all([host.requireAble(agent, all), requireSandbox(sandbox)]);
}

/** Makes git ignore LoopCraft's files. This includes an untracked ARCHITECTURE.md that is set to be private. */
async function keepPrivate({ repository, record, background }: Workspace, config: Config): Promise<void> {
  const path = repository.prefix + FILES.architecture;
  const isPrivate =
    (background || config.architecture === "private") && !(await git(repository.root, ["ls-files", "--", path]));
  const paths = isPrivate ? [path] : [];
  // All work trees share git's list of what to ignore.
  await hideOwnFiles(repository, background ? [] : paths);
  record.update({ private: union(background?.own ?? [], paths) });
}

/** Checks that a loop can start here, and returns its first context. Runs `git init` only in an empty folder. */
export async function checkHealth(
  dir: string,
  host: Host,
  { config, stages }: Pick<LoopContext["task"], "config" | "stages">,
  start: Start,
  last?: LoopContext,
): Promise<{ repository: Repository; context: LoopContext }> {
  requireGoal(start.goal);
  const found = await requireGit(dir);
  await requireRuntimes(dir, config);
  await requireAble(host, start.agentModel, config, stages);
  if (found) await requireWorkTreeFree(found);
  if (found && isLocked(found)) throw alreadyRunning(found);
  const { carried } = start;
  if (carried?.progress) bringFiles(dir, carried.progress);
  const stored = readOverride(settingsDir(dir));
  const defaults = start.isUnattended ? unattendedDefaults({ ...config.budget, ...stored }) : ATTENDED;
  const override = { ...stored, ...start.limits };
  const protectedFiles = readProtected(dir);
  const workspace = new Workspace(found ?? (await createRepository(dir)), carried?.progress?.id ?? newLoopId());
  const { repository, loop: id, background } = workspace;
  await keepPrivate(workspace, config);
  const { state } = await workspace.sandboxes.whileConfined(config, async () => {
    if (last) await rememberLeft(workspace, last.workspace);
    const taken = await takeFromUser(
      workspace,
      WorkspaceState.parse({ owner: { is: "loop" }, protectedFiles }),
      "loop",
    );
    // The loop owns the files now, so the work that a fleet's loop brings counts as the agent's, and is judged.
    if (carried?.unfinished) await updateFiles(repository, { from: "HEAD", to: carried.unfinished.tree });
    return taken;
  });
  const context = LoopContext.parse({
    id,
    task: { ...start, title: titleOf(await mask(start.goal, workspace)), config, stages, background },
    plan: {
      given: start.plan !== undefined,
      draft: start.plan,
      opening: workspace.latest?.tree,
      hadArchitecture: existsSync(join(dir, FILES.architecture)),
    },
    spending: { defaults, override, shared: start.queue && sharedWith(start.queue, background?.name) },
    workspace: state,
  });
  await keepTrees(repository, context);
  return { repository, context: carried ? withCarried(context, carried) : context };
}
