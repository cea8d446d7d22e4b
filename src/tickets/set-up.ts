import { existsSync, lstatSync, mkdirSync, renameSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, dirname, isAbsolute, join } from "node:path";
import { cut } from "../base/excerpt.ts";
import { FILES } from "../base/files.ts";
import { union, without } from "../base/lists.ts";
import { withLock } from "../base/lock.ts";
import { orProblem, Problem } from "../base/problem.ts";
import { lines, oneLine, some } from "../base/text.ts";
import { removeAll, writeText } from "../base/write.ts";
import { findSetup, isManifest } from "../checks/setup.ts";
import type { Config } from "../config/config.ts";
import { hasCryptKeys, shareCryptKeys } from "../git/crypt.ts";
import { git, gitOrNothing, records } from "../git/git.ts";
import { readHooks, withConfinedHooks } from "../git/hooks.ts";
import { forgetTreesOfRemoved } from "../git/kept-trees.ts";
import { commitAt, findRepository, type Repository } from "../git/repository.ts";
import { updateFiles } from "../git/restore.ts";
import { snapshot, zeroed } from "../git/snapshot.ts";
import { changedPaths } from "../git/trees.ts";
import { branchRef } from "../git/worktrees.ts";
import { exec } from "../sandbox/current.ts";
import { removeTemporaryFolder } from "../sandbox/policy.ts";
import { maskIn } from "../verify/secrets.ts";
import { markBackground } from "../workspace/background.ts";
import { copyEnvironment } from "../workspace/copy-environment.ts";
import { copyPaths } from "../workspace/copy-files.ts";
import { isEnvFile } from "../workspace/env-values.ts";
import type { TicketContext } from "./context.ts";
import { linkInstalled } from "./installed.ts";
import { requireOwnFolder } from "./require.ts";

const INCLUDE = ".worktreeinclude";

const IGNORE = ".opencode/.gitignore";

/** `git worktree` commands must not run at the same time, since both would write git's config file. */
const withWorktrees = <T>({ commonDir }: Repository, work: () => Promise<T>): Promise<T> =>
  withLock([join(commonDir, "loopcraft", "locks", "worktrees")], work);

/** Removes the folder, and git's record of it. git's own `prune` would also forget the user's worktrees. */
export async function removeWorktree(repository: Repository, root: string): Promise<void> {
  requireOwnFolder(repository, root);
  await removeTemporaryFolder(root);
  // The folder is renamed first, so that a half-removed folder is never mistaken for the worktree.
  const leaving = `${root}~`;
  await removeAll(leaving);
  if (existsSync(root)) renameSync(root, leaving);
  await withWorktrees(repository, () =>
    gitOrNothing(repository.root, ["worktree", "remove", "--force", "--force", root]),
  );
  await removeAll(leaving);
  await forgetTreesOfRemoved(repository);
}

/** Removes OpenCode 2's copy of the user's settings once no worktree is left. The copy may hold a provider's key. */
export const removeSettings = (repository: Repository, root: string): Promise<void> =>
  withWorktrees(repository, async () => {
    const folder = dirname(root);
    const left = await readdir(folder).catch(() => []);
    if (left.every((name) => name === ".opencode")) await removeAll(join(folder, ".opencode"));
  });

/** The ignored files that `.worktreeinclude` lists. */
async function includedFiles({ root }: Repository): Promise<string[]> {
  if (!existsSync(join(root, INCLUDE))) return [];
  const listed = records(await git(root, ["ls-files", "-z", "--others", "--ignored", `--exclude-from=${INCLUDE}`]));
  const ask = ["--no-literal-pathspecs", "check-ignore", "-z", "--stdin"];
  return records(await git(root, ask, { input: zeroed(listed), alsoOk: 1 })).filter((path) => !path.endsWith("/"));
}

async function describeLacks(checkout: Repository, { carried }: TicketContext, included: string[]): Promise<string[]> {
  const { changed, ignored, withheld } = await snapshot(checkout);
  const isTaken = (path: string): boolean =>
    /(^|\/)(\.opencode\/|(opencode|tui)\.jsonc?$|\.worktreeinclude$)/.test(path);
  const uncommitted = changed.filter((path) => !isTaken(path));
  const envFiles = without([...ignored, ...withheld].filter(isEnvFile), included);
  return [
    uncommitted.length > 0 && `The worktree lacks your uncommitted work: ${some(uncommitted)}`,
    envFiles.length > 0 && `The worktree lacks ${some(envFiles)}. If the checks need that, list it in ${INCLUDE}.`,
    !carried &&
      existsSync(join(checkout.root, ".gitmodules")) &&
      'The worktree has only the submodules that "setup" checks out.',
  ].filter((line): line is string => Boolean(line));
}

/** Removes what a set-up that did not finish has left. No loop has worked there. A branch of the user's is refused. */
export async function undoSetUp(checkout: Repository, { root, branch, start }: TicketContext): Promise<void> {
  const tip = await commitAt(checkout, branchRef(branch));
  if (tip && tip !== start?.commit)
    throw new Problem(`The branch ${branch} exists already. Rename it, or drop this loop.`);
  if (start) await removeWorktree(checkout, root);
  if (tip) await git(checkout.root, ["update-ref", "-d", branchRef(branch), tip]);
}

async function worktreeAt(dir: string): Promise<Repository> {
  const worktree = await findRepository(dir);
  if (!worktree) throw new Problem(`The setup has removed the worktree at ${dir}.`);
  return worktree;
}

async function runSetup(
  checkout: Repository,
  { root, dir }: TicketContext,
  config: Config,
  signal: AbortSignal,
): Promise<void> {
  const command = config.setup ?? findSetup(dir);
  if (!command) return;
  const env = { ...copyEnvironment(checkout.root, root, dir), CI: "true" };
  const { outcome, output } = await exec(command, {
    purpose: "setup",
    cwd: dir,
    env,
    timeoutMs: config.checkTimeoutSeconds * 1000,
    signal,
    mask: (text) => maskIn(checkout.dir, text),
  });
  if (outcome === "passed") return;
  const [what, key] = outcome === "timeout" ? ["did not end in time", '"checkTimeoutSeconds" or '] : ["failed", ""];
  throw new Problem(
    lines(
      `The setup, \`${oneLine(command)}\`, ${what} in the worktree. Fix that, or set ${key}"setup" in ${FILES.config}.`,
      cut(output, 800),
    ),
  );
}

/** Copies untracked files that the worktree needs: installed hooks, such as husky's, and notes for the agent. */
async function bringRest(checkout: Repository, { root, dir }: TicketContext): Promise<string[]> {
  const hooks = await gitOrNothing(checkout.root, ["config", "--path", "core.hooksPath"]);
  const isLacking = (path: string): boolean => !lstatSync(join(root, path), { throwIfNoEntry: false });
  const notes = [FILES.architecture, "AGENTS.md"].map((name) => checkout.prefix + name);
  const isInTree = hooks && !isAbsolute(hooks) && !/^\.(\.|git\/)/.test(hooks);
  await copyPaths(checkout.root, root, [...(isInTree ? [hooks] : []), ...notes].filter(isLacking));
  const links = linkInstalled(join(checkout.dir, ".opencode"), dir);
  // Otherwise a `git add -A` by the user would commit the links.
  if (links.length > 0 && isLacking(checkout.prefix + IGNORE))
    writeText(join(dir, IGNORE), [...links, IGNORE].map((path) => `/${basename(path)}\n`).join(""));
  return [...links, IGNORE].map((path) => checkout.prefix + path);
}

/** The uncommitted work that a fleet's loop brings may need other packages. If they do not install, the checks say so. */
async function installForUnfinished(
  worktree: Repository,
  { carried }: TicketContext,
  setup: () => Promise<void>,
): Promise<void> {
  const tree = carried?.unfinished?.tree;
  if (!tree || !(await changedPaths(worktree, "HEAD", tree)).some(isManifest)) return;
  await updateFiles(worktree, { from: "HEAD", to: tree });
  await orProblem(setup);
  await updateFiles(worktree, { from: tree, to: "HEAD" });
  await git(worktree.root, ["reset", "--hard", "--quiet"]);
}

async function fill(checkout: Repository, ticket: TicketContext, config: Config, signal: AbortSignal): Promise<void> {
  const { name, base, root, dir } = ticket;
  mkdirSync(dir, { recursive: true });
  const included = await includedFiles(checkout);
  await copyPaths(checkout.root, root, included);
  // Nobody is at a fleet's worker to check the submodules out, and `setup` has no credentials for that.
  if (ticket.carried && existsSync(join(root, ".gitmodules")))
    await git(root, ["submodule", "update", "--quiet", "--init", "--recursive"], { signal });
  await runSetup(checkout, ticket, config, signal);
  const brought = await bringRest(checkout, ticket);
  // Files that setup has changed or made are not the work of a step, and must stay off the branch.
  await git(root, ["reset", "--hard", "--quiet"]);
  const worktree = await worktreeAt(dir);
  await installForUnfinished(worktree, ticket, () => runSetup(checkout, ticket, config, signal));
  const own = union((await snapshot(worktree)).added, brought);
  const lacks = await describeLacks(checkout, ticket, included);
  markBackground(worktree.gitDir, {
    name,
    base,
    checkout: checkout.dir,
    checkoutRoot: checkout.root,
    included,
    own,
    lacks,
  });
}

/** With git-crypt, the files can be checked out only once the worktree has the keys. */
async function addWorktree(checkout: Repository, { root, branch }: TicketContext, hooks: string[]): Promise<void> {
  const isEncrypted = hasCryptKeys(checkout.commonDir);
  const add = ["worktree", "add", "--quiet", isEncrypted ? "--no-checkout" : "--checkout", root, branch];
  await withWorktrees(checkout, () => git(checkout.root, add, { hooks }));
  if (!isEncrypted) return;
  shareCryptKeys(checkout.commonDir, (await worktreeAt(root)).gitDir);
  await git(root, ["checkout", "--quiet", "--force", "--no-recurse-submodules", branch, "--"], { hooks });
}

export async function setUpWorktree(
  checkout: Repository,
  ticket: TicketContext,
  config: Config,
  signal: AbortSignal,
): Promise<void> {
  const { branch, start } = ticket;
  await git(checkout.root, ["update-ref", "-m", "LoopCraft", branchRef(branch), start?.commit ?? "", ""]);
  try {
    await withConfinedHooks(await readHooks(checkout), (hooks) => addWorktree(checkout, ticket, hooks));
    await fill(checkout, ticket, config, signal);
  } catch (error) {
    // A half-made worktree is removed at once. The next try would remove any edits that the user made in it.
    await undoSetUp(checkout, ticket);
    throw error;
  }
}
