import { Problem } from "../../base/problem.ts";
import { type Unified, unified } from "../../git/diff.ts";
import { gitOrNothing } from "../../git/git.ts";
import { commitAt, findRepository, type Repository } from "../../git/repository.ts";
import { treeOf } from "../../git/snapshot.ts";
import type { LoopContext } from "../../loop/context.ts";
import { whileRunningGit } from "../../tickets/sandbox.ts";
import type { Mutants } from "../../verify/evidence.ts";
import { Workspace } from "../../workspace/workspace.ts";

const MAX_LINES = 5000;
const MAX_BYTES = 2_000_000;

/** What a commit changed. For a diff that is too large, there is only the git command that shows it. */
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
    const options = ["--porcelain", "--no-textconv", "--ignore-revs-file=", `-L${line},${line}`];
    const blame = (await gitOrNothing(root, ["blame", ...options, last, "--", file])) ?? "";
    const [, by, at] = /^(\w+) (\d+)/.exec(blame) ?? [];
    if (by === commit) found.push({ file: /^filename (.*)/m.exec(blame)?.[1] ?? file, line: Number(at), change });
  }
  return found;
}

/** The commits on the loop's branch that belong to no step, each with a title for the page. */
export const otherCommitsOf = ({ workspace, later }: LoopContext): { id: string; title: string }[] => [
  ...workspace.backups.map((id) => ({ id, title: "Backup of your uncommitted work, which no step has checked" })),
  ...later.verdicts.flatMap(({ commits }) =>
    commits.map(({ id, title }) => ({ id, title: `After the loop's end: ${title}` })),
  ),
];

/** What is uncommitted in the loop's folder now, whoever wrote it. git may run filters that the agent has written. */
export async function presentChanges(checkout: Repository, dir: string, { id }: LoopContext): Promise<Changes> {
  const repository = await findRepository(dir);
  if (!repository) throw new Problem(`${dir} is no longer in a git repository.`);
  const { head, tree } = await whileRunningGit(checkout, repository, () => new Workspace(repository, id).read());
  return betweenTrees(repository, await treeOf(repository, head), tree);
}

async function betweenTrees({ root }: Repository, base: string, tree: string): Promise<Changes> {
  const command = `git diff ${base.slice(0, 12)} ${tree.slice(0, 12)}`;
  return { ...(await between(root, base, tree)), command, survived: [] };
}

/** `id` is one of the loop's commits, or the tree of the work that it left uncommitted. */
export async function changesOf(repository: Repository, context: LoopContext, id: string): Promise<Changes> {
  const { root } = repository;
  const { owner, trees } = context.workspace;
  if (owner.is === "user" && owner.tree === id && trees) return betweenTrees(repository, trees.base, id);
  const commits = [
    ...context.plan.steps.map(({ commit }) => commit),
    ...otherCommitsOf(context).map((each) => each.id),
  ];
  if (!commits.includes(id)) throw new Problem("This loop has no such commit.");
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
