import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { git, gitBytes } from "./git.ts";
import type { Repository } from "./repository.ts";
import { withIndex, zeroed } from "./snapshot.ts";

export interface TreeEntry {
  mode: string;
  blob: string;
}

export interface TreeChange {
  from: string;
  to: string;
}

export const isAbsent = ({ mode }: TreeEntry): boolean => mode === "000000";

/** For each path that differs between two trees, its entry in each. */
export async function differences(
  { root, signal }: { root: string; signal?: AbortSignal },
  from: string,
  to: string,
): Promise<Map<string, [TreeEntry, TreeEntry]>> {
  const output = from === to ? "" : await git(root, ["diff-tree", "-r", "-z", "--no-renames", from, to], { signal });
  const found = [...output.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0/g)];
  return new Map(
    found.map(([, oldMode = "", mode = "", oldBlob = "", blob = "", path = ""]) => [
      path,
      [
        { mode: oldMode, blob: oldBlob },
        { mode, blob },
      ],
    ]),
  );
}

export const changedPaths = async (repository: Repository, from: string, to: string): Promise<string[]> => [
  ...(await differences(repository, from, to)).keys(),
];

/** `tree` with some entries replaced, each given as `<mode> <blob>\t<path>`. */
export async function treeWith(repository: Repository, tree: string, entries: string[]): Promise<string> {
  if (entries.length === 0) return tree;
  return withIndex(repository, async (inIndex) => {
    await inIndex(["read-tree", "--reset", "-i", "--no-recurse-submodules", tree]);
    await inIndex(["update-index", "-z", "--index-info"], zeroed(entries));
    return inIndex(["write-tree"]);
  });
}

/** A three-way merge of one file. In a conflict, the lines of `winner` are taken. */
async function merged(
  { root }: Repository,
  winner: TreeEntry,
  ancestor: TreeEntry,
  loser: TreeEntry,
): Promise<TreeEntry> {
  const sides = [winner, ancestor, loser];
  if (winner.blob === loser.blob || !sides.every(({ mode }) => mode.startsWith("100"))) return winner;
  const folder = await mkdtemp(join(tmpdir(), "loopcraft-merge-"));
  try {
    for (const [index, { blob }] of sides.entries())
      await writeFile(join(folder, `${index}`), await gitBytes(root, ["cat-file", "blob", blob]));
    // git refuses to merge binary files.
    const input = await gitBytes(folder, ["merge-file", "-p", "--ours", "0", "1", "2"]).catch(() => undefined);
    return input ? { mode: winner.mode, blob: await git(root, ["hash-object", "-w", "--stdin"], { input }) } : winner;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Applies the change between two trees to the tree `onto`. `winner` decides conflicts. It is safe to do this twice. */
export async function carry(
  repository: Repository,
  change: TreeChange & { only?: (path: string) => boolean },
  onto: string,
  winner: "change" | "onto",
): Promise<string> {
  if (change.from === change.to) return onto;
  const theirs = await differences(repository, change.from, onto);
  const entries: string[] = [];
  for (const [path, [ancestor, changed]] of await differences(repository, change.from, change.to)) {
    if (change.only && !change.only(path)) continue;
    const own = theirs.get(path)?.[1];
    const [first, second] = winner === "change" ? [changed, own] : [own, changed];
    const { mode, blob } = first && second ? await merged(repository, first, ancestor, second) : changed;
    entries.push(`${mode} ${blob}\t${path}`);
  }
  return treeWith(repository, onto, entries);
}

/** The tree `onto`, with each of these paths as it is in the tree `source`. A path that `source` lacks is removed. */
export function withPathsFrom(repository: Repository, onto: string, source: string, paths: string[]): Promise<string> {
  const wanted = new Set(paths);
  return carry(repository, { from: onto, to: source, only: (path) => wanted.has(path) }, onto, "change");
}
