import { randomUUID } from "node:crypto";
import { cpSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { union } from "../base/lists.ts";
import { exclusion, isLitter, NO_OWNERS, type UntrackedOwners } from "./excluded.ts";
import { fingerprintOf } from "./fingerprint.ts";
import { git, records } from "./git.ts";
import type { Repository } from "./repository.ts";

/** The work tree as it is now, read without touching the index or HEAD. */
export interface WorkTreeFiles {
  /** Absent before the first commit. */
  head?: string;
  /** Absent when HEAD is detached. */
  branch?: string;
  /** The tree that a commit would have. */
  tree: string;
  /** The paths in which `tree` differs from HEAD. `added` has those that HEAD lacks. */
  changed: string[];
  added: string[];
  /** Left out of `tree`: secrets, large files, nested repositories and files that the user had ignored. */
  withheld: string[];
  /** Ignored files and folders, except dependencies and caches. A folder ends with a slash. */
  ignored: string[];
  /** Submodules with uncommitted changes. A commit in this repository cannot include those. */
  unreachable: string[];
  /** Staged versions that differ from both HEAD and the file, in the format of `update-index --index-info`. */
  staged: string[];
  /** Two snapshots with the same fingerprint have the same tree. */
  fingerprint?: string;
}

type InIndex = (args: string[], input?: string) => Promise<string>;

/** Runs git with a temporary copy of the index. The copy keeps the file times, so git skips unchanged files. */
export async function withIndex<T>({ root, gitDir }: Repository, work: (git: InIndex) => Promise<T>): Promise<T> {
  const real = join(gitDir, "index");
  const file = join(gitDir, `loopcraft-index-${randomUUID()}`);
  if (existsSync(real)) cpSync(real, file, { preserveTimestamps: true });
  try {
    return await work((args, input) => git(root, args, { input, env: { GIT_INDEX_FILE: file } }));
  } finally {
    rmSync(file, { force: true });
  }
}

const FIELDS: Record<string, number> = { "?": 1, "!": 1, "1": 8, u: 10 };
const STATUS = "status --porcelain=v2 -z --branch --no-ahead-behind -uall --ignored=matching --no-renames".split(" ");

type Lists = Omit<WorkTreeFiles, "tree" | "head" | "branch" | "fingerprint"> & Record<"update" | "unstage", string[]>;

/** Sorts one record of `git status` into the lists. */
function addToLists(root: string, record: string, owned: UntrackedOwners, lists: Lists): void {
  const fields = record.split(" ");
  const [kind = "", change = "", submodule = "", headMode, indexMode, , , indexBlob] = fields;
  const path = fields.slice(FIELDS[kind]).join(" ");
  if (kind === "!") {
    if (!isLitter(path.replace(/\/$/, "/file")) && !owned.private.has(path)) lists.ignored.push(path);
    return;
  }
  // A new file that was staged is not in the history yet, so it can be excluded like an untracked file.
  const isNew = kind === "?" || (kind === "1" && headMode === "000000" && !submodule.startsWith("S"));
  const excluded = isNew ? exclusion(root, path, owned) : undefined;
  if (excluded?.withheld) lists.withheld.push(excluded.withheld);
  if (excluded && kind !== "?") lists.unstage.push(path);
  if (excluded) return;
  lists.changed.push(path);
  // After `git rm --cached` the file is untracked, and has a record of its own as such.
  if (kind !== "1" || change !== "D.") lists.update.push(path);
  if (isNew) lists.added.push(path);
  if (kind === "1" && /^S.(M.|.U)$/.test(submodule)) lists.unreachable.push(path);
  if (kind === "1" && /^[AM][MD]$/.test(change)) lists.staged.push(`${indexMode} ${indexBlob}\t${path}`);
}

export const zeroed = (items: string[]): string => items.map((item) => `${item}\0`).join("");

async function fill(inIndex: InIndex, update: string[], unstage: string[]): Promise<string> {
  if (unstage.length > 0) await inIndex(["update-index", "--force-remove", "-z", "--stdin"], zeroed(unstage));
  if (update.length > 0)
    await inIndex(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], zeroed(update));
  return inIndex(["write-tree"]);
}

/** Of the folders `.yarn/cache/` that have new files, those that HEAD has. */
async function trackedCaches({ root }: Repository, all: string[]): Promise<string[]> {
  const folders = union(
    all.flatMap((record) => /^(?:\?|1 A\S( \S+){6}) ((?:.*\/)?\.yarn\/cache)\//s.exec(record)?.[2] ?? []),
  );
  if (folders.length === 0) return [];
  return records(await git(root, ["ls-tree", "-z", "--name-only", "HEAD", "--", ...folders])).map(
    (folder) => `${folder}/`,
  );
}

/** If nothing has changed since `earlier`, git need not write its tree again. That tree must still be in the repository. */
export async function snapshot(
  repository: Repository,
  owned: UntrackedOwners = NO_OWNERS,
  earlier?: WorkTreeFiles,
): Promise<WorkTreeFiles> {
  const all = records(await git(repository.root, [...STATUS, "--ignore-submodules=none"]));
  const header = (name: string, none: string): string | undefined =>
    all.flatMap((line) => (line.startsWith(`# branch.${name} `) ? line.split(" ")[2] : [])).find((it) => it !== none);
  const head = header("oid", "(initial)");
  const branch = header("head", "(detached)");
  const lists: Lists = {
    changed: [],
    added: [],
    withheld: [],
    ignored: [],
    unreachable: [],
    staged: [],
    update: [],
    unstage: [],
  };
  const owners = { ...owned, trackedCaches: head ? await trackedCaches(repository, all) : [] };
  for (const record of all) if (!record.startsWith("#")) addToLists(repository.root, record, owners, lists);
  const { update, unstage, changed, withheld, ...rest } = lists;
  const tracked = all.filter((record) => !/^[?!]/.test(record));
  const fingerprint = fingerprintOf(repository.root, [tracked, update, unstage], update);
  const found = { ...rest, head, branch, fingerprint, changed: union(changed), withheld: union(withheld) };
  if (fingerprint && fingerprint === earlier?.fingerprint) return { ...found, tree: earlier.tree };
  if (head && changed.length === 0) return { ...found, tree: await treeOf(repository, head) };
  return { ...found, tree: await withIndex(repository, (inIndex) => fill(inIndex, update, unstage)) };
}

const OBJECT_ID = /^[0-9a-f]{40,64}$/;

/** A commit's tree, or with no commit the empty one. */
export async function treeOf({ root, knownTrees }: Repository, commit: string | undefined): Promise<string> {
  if (!commit) return git(root, ["mktree"], { input: "" });
  const tree = knownTrees.get(commit) ?? (await git(root, ["rev-parse", `${commit}^{tree}`]));
  if (OBJECT_ID.test(commit)) knownTrees.set(commit, tree);
  knownTrees.set(tree, tree);
  return tree;
}
