import { relative, resolve } from "node:path";
import { isInside, realPath } from "../base/paths.ts";
import { some } from "../base/text.ts";
import type { Variables } from "../base/variables.ts";
import { shelve } from "../git/commits.ts";
import { restorePaths } from "../git/restore.ts";
import { differences, isAbsent } from "../git/trees.ts";
import { type Blocked, blockedIn, DENIAL, describeBlocked, whyBlocked } from "../sandbox/blocked.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { treesOf } from "../workspace/state.ts";
import type { Loop } from "./loop.ts";

// The sandbox, as the agent meets it: in its shell, in its file tools, and in the tools that make up for it.

/** After the loop's end, the session is the user's again. */
export const sandboxOf = ({ snapshot, environment }: Loop): Sandbox | undefined =>
  snapshot.hasTag("ended") ? undefined : environment.workspace.sandboxes.sandboxFor(snapshot.context.task.config);

/** The shell words that confine a command of the agent's. `env` is the environment that its shell starts with. */
export const shellPrefix = (loop: Loop, env: Variables): string | undefined => sandboxOf(loop)?.prefix({}, env);

/** The paths that a tool would write, read, or search through. */
export type FileUse = Partial<Record<"writes" | "reads" | "searches", string[]>>;

/** OpenCode's file tools run outside the sandbox, so they are held to its paths here. Returns the reason for a refusal. */
export function refusalOfFiles(loop: Loop, { writes = [], reads = [], searches = [] }: FileUse): string | undefined {
  const { workspace, prompts } = loop.environment;
  const sandbox = writes.length + reads.length + searches.length > 0 && sandboxOf(loop);
  if (!sandbox) return undefined;
  const rules = sandbox.confinement();
  const real = (path: string): string => realPath(resolve(workspace.dir, path.replace(/^~(?=\/|$)/, rules.home)));
  const searched = rules.hidden.filter((hidden) => searches.some((path) => isInside(real(path), hidden))).slice(0, 1);
  const blocked = [
    ...writes.flatMap((path) => whyBlocked(rules, sandbox.place, real(path), "write") ?? []),
    ...[...reads, ...searches, ...searched].flatMap(
      (path) => whyBlocked(rules, sandbox.place, real(path), "read") ?? [],
    ),
  ];
  if (blocked.length === 0) return undefined;
  if (loop.store.isHeld) workspace.sandboxes.noteBlocked(blocked);
  return prompts("sandbox", { blocked: blocked.map(describeBlocked) }) || "The sandbox refused the call.";
}

/** What to add to the output of the agent's command, if the sandbox may have been in its way. */
export function noteOnCommand(loop: Loop, output: string, hasFailed: boolean): string | undefined {
  const { workspace, prompts } = loop.environment;
  const sandbox = sandboxOf(loop);
  if (!sandbox) return undefined;
  const found = blockedIn(output, () => sandbox.confinement(), sandbox.place, workspace.dir);
  // A command that passes may only be printing code that names a variable.
  const blocked = found.filter(({ key }: Blocked) => hasFailed || key !== "env");
  if (blocked.length === 0 && !(hasFailed && DENIAL.test(output))) return undefined;
  if (hasFailed && loop.store.isHeld) workspace.sandboxes.noteBlocked(blocked);
  return prompts("sandbox", { blocked: blocked.map(describeBlocked) });
}

function requireWorking({ snapshot, environment }: Loop): void {
  if (!snapshot.hasTag("executing")) throw new Error(environment.prompts("refusal", { why: "not_in_step" }));
}

/** Each command has a sandbox of its own, so it cannot signal a server that an earlier command has started. */
export async function stopServers(loop: Loop): Promise<string> {
  const { workspace, sessions, prompts } = loop.environment;
  requireWorking(loop);
  const ended = await workspace.shells.endLeftovers();
  await sessions.host.endBackground(loop.snapshot.context.task.session);
  return prompts("receipt", { what: "servers", ended });
}

/** Puts files and folders back as they were before the step. What that replaces is kept in a ref. */
export async function restoreFiles(loop: Loop, paths: string[]): Promise<string> {
  const { workspace, prompts } = loop.environment;
  const { repository } = workspace;
  const { task, workspace: state } = loop.snapshot.context;
  requireWorking(loop);
  const wanted = paths.map((path) =>
    resolve(realPath(repository.dir), relative(repository.dir, resolve(repository.dir, path))),
  );
  return workspace.sandboxes.whileConfined(task.config, async () => {
    const now = await workspace.snapshot();
    const { base } = treesOf(state);
    const restored = [...(await differences(repository, now.tree, base))]
      .filter(
        ([path, [, before]]) =>
          !isAbsent(before) && wanted.some((each) => isInside(each, resolve(repository.root, path))),
      )
      .map(([path]) => path);
    if (restored.length > 0) {
      await shelve(repository, `${workspace.loop}/replaced`, now.tree, now.head);
      await restorePaths(repository, now.tree, base, restored);
    }
    return prompts("receipt", { what: "restore", restored: some(restored, 30) });
  });
}
