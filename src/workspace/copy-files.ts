import { existsSync } from "node:fs";
import { cp, mkdir, rm } from "node:fs/promises";
import { devNull } from "node:os";
import { join, resolve } from "node:path";
import { writeText } from "../base/write.ts";
import { git, gitOrNothing, records } from "../git/git.ts";
import { patternFor } from "../git/repository.ts";

// The files of a copy. It is a repository of its own, which reads the objects of the original and writes none there.

export interface Entry {
  mode: string;
  id: string;
  path: string;
}

const SUBMODULE = "160000";
const SETTINGS = [`core.hooksPath=${devNull}`, "core.fsmonitor=false", "core.sparseCheckout=false"];
const IDENTITY = {
  GIT_AUTHOR_NAME: "LoopCraft",
  GIT_AUTHOR_EMAIL: "loopcraft@localhost",
  GIT_COMMITTER_NAME: "LoopCraft",
  GIT_COMMITTER_EMAIL: "loopcraft@localhost",
};

/** The repository is named outright: were the copy's own gone, git would look upwards and clean another. */
function inCopy(root: string, args: string[], input?: string): Promise<string> {
  const own = { GIT_DIR: join(root, ".git"), GIT_WORK_TREE: root, GIT_INDEX_FILE: join(root, ".git", "index") };
  const env = { ...own, ...IDENTITY, GIT_LFS_SKIP_SMUDGE: "1" };
  return git(root, [...SETTINGS.flatMap((setting) => ["-c", setting]), ...args], { env, input });
}

export async function entriesOf(root: string, tree: string): Promise<Entry[]> {
  return records(await git(root, ["ls-tree", "-r", "-z", "--full-tree", tree])).map((record) => {
    const [, mode = "", id = "", path = ""] = /^(\d+) \w+ (\w+)\t(.*)$/s.exec(record) ?? [];
    return { mode, id, path };
  });
}

/** Makes `root` hold `tree` of the repository at `original`, and nothing else but the paths in `kept`. */
export async function checkOut(original: string, root: string, tree: string, kept: string[]): Promise<void> {
  await prepare(original, root);
  await inCopy(root, ["read-tree", "--reset", "-u", "--no-recurse-submodules", tree]);
  await inCopy(root, ["clean", "-ffdxq", ...kept.map((path) => `--exclude=${patternFor(path)}`)]);
  // For tests and installs that ask git about the project.
  const commit = await inCopy(root, ["commit-tree", "--no-gpg-sign", "-m", "Copy", `${tree}^{tree}`]);
  await inCopy(root, ["update-ref", "--no-deref", "HEAD", commit]);
  if (existsSync(join(root, ".gitmodules"))) await checkOutSubmodules(original, root, tree, kept);
}

async function prepare(original: string, root: string): Promise<void> {
  const alternates = join(root, ".git", "objects", "info", "alternates");
  // A kill leaves these behind.
  for (const lock of ["index.lock", "HEAD.lock"]) await rm(join(root, ".git", lock), { force: true });
  if (existsSync(alternates)) return;
  const answer = await git(original, ["rev-parse", "--show-object-format", "--git-path", "objects"]);
  const [format, objects = ""] = answer.split("\n");
  await mkdir(root, { recursive: true });
  await inCopy(root, ["init", "--quiet", "--template=", `--object-format=${format}`]);
  writeText(alternates, `${resolve(original, objects)}\n`);
}

/** Those that the original has at hand. A nested repository that `.gitmodules` lacks stays empty, as in a clone. */
async function checkOutSubmodules(original: string, root: string, tree: string, kept: string[]): Promise<void> {
  const listed = await gitOrNothing(root, ["config", "-z", "--file", ".gitmodules", "--get-regexp", "\\.path$"]);
  const paths = records(listed ?? "").map((record) => record.slice(record.indexOf("\n") + 1));
  for (const { mode, id, path } of await entriesOf(original, tree)) {
    if (mode !== SUBMODULE || !paths.includes(path) || !existsSync(join(original, path, ".git"))) continue;
    if ((await gitOrNothing(join(original, path), ["cat-file", "-e", id])) === undefined) continue;
    const inside = kept.filter((each) => each.startsWith(`${path}/`)).map((each) => each.slice(path.length + 1));
    await checkOut(join(original, path), join(root, path), id, inside);
  }
}

/** Gives each path what it has in `tree`, and removes those that `tree` lacks. */
export async function restore(root: string, tree: string, paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  const args = ["restore", `--source=${tree}`, "--staged", "--worktree", "--pathspec-from-file=-"];
  await inCopy(root, [...args, "--pathspec-file-nul"], paths.join("\0"));
}

/** What is in the copy and not in its tree, ignored or not, in its submodules too. A whole folder is one entry. */
export async function untracked(root: string): Promise<string[]> {
  const paths = records(await inCopy(root, ["ls-files", "-z", "--others", "--directory"]));
  for (const { mode, path } of await entriesOf(root, "HEAD")) {
    if (mode !== SUBMODULE || !existsSync(join(root, path, ".git"))) continue;
    paths.push(...(await untracked(join(root, path))).map((each) => `${path}/${each}`));
  }
  return paths;
}

/** Copies those of the paths that exist, with their modes, and links as they are. */
export async function copyPaths(from: string, to: string, paths: string[]): Promise<void> {
  for (const path of paths.filter((each) => existsSync(join(from, each))))
    await cp(join(from, path), join(to, path), { recursive: true, verbatimSymlinks: true });
}
