import { existsSync } from "node:fs";
import { join } from "node:path";
import { gitOrNothing } from "../git/git.ts";

/** Of these changed paths, the submodules that `tree` has at a commit which is on none of their remotes. */
export async function unpushedSubmodules(root: string, tree: string, paths: string[]): Promise<string[]> {
  const unpushed: string[] = [];
  for (const path of paths.filter((each) => existsSync(join(root, each, ".git")))) {
    const commit = await gitOrNothing(root, ["rev-parse", `${tree}:${path}`]);
    if (!commit) continue;
    // A release that is on no branch comes with its tag.
    const findRef = ["for-each-ref", "--count=1", "--contains", commit, "refs/remotes", "refs/tags"];
    if (!(await gitOrNothing(join(root, path), findRef))) unpushed.push(path);
  }
  return unpushed;
}
