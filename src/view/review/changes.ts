import { Problem } from "../../base/problem.ts";
import { type Unified, unified } from "../../git/diff.ts";
import { gitOrNothing } from "../../git/git.ts";
import { commitAt, type Repository } from "../../git/repository.ts";
import { treeOf } from "../../git/snapshot.ts";
import type { LoopContext } from "../../loop/context.ts";
import type { Mutants } from "../../verify/evidence.ts";

const MAX_LINES = 5000;
const MAX_BYTES = 2_000_000;

/** What a step changed. For a diff that is too large, there is only the git command that shows it. */
export interface Changes extends Partial<Unified> {
  command: string;
  /** The surviving mutants on lines that this step wrote, with the line numbers of this step's commit. */
  survived: Mutants["survived"];
}

async function between(root: string, base: string, tree: string): Promise<Partial<Unified>> {
  const diff = await unified(root, base, tree, MAX_BYTES);
  const changed = diff?.text.match(/^(?!\+\+\+ |--- )[+-]/gm)?.length ?? 0;
  return diff && changed <= MAX_LINES ? diff : {};
}

/** Mutants are made in the last commit. `git blame` finds the step that wrote each line, and the line's number then. */
async function survivorsIn(
  { root }: Repository,
  { plan, final }: LoopContext,
  commit: string,
): Promise<Changes["survived"]> {
  const last = plan.steps.findLast((step) => step.commit)?.commit ?? commit;
  const found: Changes["survived"] = [];
  for (const { file, line, change } of final.mutants?.survived ?? []) {
    const blame = await gitOrNothing(root, [
      "blame",
      "--porcelain",
      "--no-textconv",
      "--ignore-revs-file=",
      `-L${line},${line}`,
      last,
      "--",
      file,
    ]);
    const [, by, at] = /^(\w+) (\d+)/.exec(blame ?? "") ?? [];
    if (by === commit) found.push({ file: /^filename (.*)/m.exec(blame ?? "")?.[1] ?? file, line: Number(at), change });
  }
  return found;
}

/** `id` is the commit of one of the loop's steps, or the tree of its uncommitted work. */
export async function changesOfStep(repository: Repository, context: LoopContext, id: string): Promise<Changes> {
  const { root } = repository;
  const { owner, trees } = context.workspace;
  if (owner.is === "user" && owner.tree === id && trees) {
    const command = `git diff ${trees.base.slice(0, 12)} ${id.slice(0, 12)}`;
    return { ...(await between(root, trees.base, id)), command, survived: [] };
  }
  if (!context.plan.steps.some(({ commit }) => commit === id))
    throw new Problem("No step of this loop has that commit.");
  if (!(await commitAt(repository, id)))
    throw new Problem(`The repository no longer has the commit ${id.slice(0, 7)}.`);
  const parent = await commitAt(repository, `${id}^`);
  const [diff, survived] = await Promise.all([
    between(root, parent ?? (await treeOf(repository, undefined)), id),
    survivorsIn(repository, context, id),
  ]);
  return {
    ...diff,
    survived,
    command: parent ? `git diff ${id.slice(0, 12)}~ ${id.slice(0, 12)}` : `git show ${id.slice(0, 12)}`,
  };
}
