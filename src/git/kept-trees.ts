import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { union } from "../base/lists.ts";
import { git } from "./git.ts";
import { listRefs, type Repository } from "./repository.ts";

// A loop stores trees that no commit has. One ref for each work tree keeps them from git's garbage collection.

const REFS = "refs/loopcraft-trees";

/** Earlier releases used this ref. It belongs to one work tree, so a `git gc` in any other does not see it. */
const OLD_REF = "refs/worktree/loopcraft-paused";

const refOf = ({ gitDir, commonDir }: Repository): string =>
  `${REFS}/${gitDir === commonDir ? "checkout" : `worktrees/${basename(gitDir)}`}`;

/** The ids that name a tree which the repository still has. */
export async function existingTrees({ root }: Repository, ids: string[]): Promise<string[]> {
  if (ids.length === 0) return [];
  const answer = await git(root, ["cat-file", "--batch-check"], { input: `${ids.join("\n")}\n` });
  return answer.match(/^\w+(?= tree )/gm) ?? [];
}

/** Protects every tree whose id is anywhere in `stored`. The trees of the previous call lose that protection. */
export async function keepTrees(repository: Repository, stored: object): Promise<void> {
  const ids = union(JSON.stringify(stored).match(/(?<=")[0-9a-f]{40,64}(?=")/g) ?? []);
  const entries = (await existingTrees(repository, ids)).map((tree) => `040000 tree ${tree}\t${tree}\n`);
  const all = await git(repository.root, ["mktree"], { input: entries.join("") });
  await git(repository.root, ["update-ref", "--stdin"], {
    input: `update ${refOf(repository)} ${all}\ndelete ${OLD_REF}\n`,
  });
}

/** Deletes the refs of the worktrees that no longer exist. */
export async function forgetTreesOfRemoved(repository: Repository): Promise<void> {
  const { root, commonDir } = repository;
  for (const ref of await listRefs(repository, "%(refname)", [`${REFS}/worktrees`]))
    if (!existsSync(join(commonDir, "worktrees", basename(ref)))) await git(root, ["update-ref", "-d", ref]);
}
