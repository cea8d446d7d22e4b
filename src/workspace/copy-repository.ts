import { existsSync, mkdirSync, rmSync } from "node:fs";
import { devNull } from "node:os";
import { join, resolve } from "node:path";
import { readText } from "../base/files.ts";
import { writeText } from "../base/write.ts";
import { hasCryptKeys, shareCryptKeys } from "../git/crypt.ts";
import { git, gitOrNothing } from "../git/git.ts";

// A copy is a git repository of its own, so a test that runs git there cannot change the user's refs. It reads the
// original's objects, branches, tags and settings, so that it behaves like any other checkout.

const SETTINGS = [`core.hooksPath=${devNull}`, "core.fsmonitor=false"];
const IDENTITY = {
  GIT_AUTHOR_NAME: "LoopCraft",
  GIT_AUTHOR_EMAIL: "loopcraft@localhost",
  GIT_COMMITTER_NAME: "LoopCraft",
  GIT_COMMITTER_EMAIL: "loopcraft@localhost",
};

/** The files in git's folder that say where the history ends, and which attributes and sparse patterns apply. */
const COPIED = ["shallow", "info/attributes", "info/sparse-checkout"];

/** Runs git in a copy. Its repository is named outright: if that were gone, git would find another one above it. */
export function gitInCopy(root: string, args: string[], input?: string): Promise<string> {
  const own = { GIT_DIR: join(root, ".git"), GIT_WORK_TREE: root, GIT_INDEX_FILE: join(root, ".git", "index") };
  const env = { ...own, ...IDENTITY, GIT_DEFAULT_REF_FORMAT: "files" };
  return git(root, [...SETTINGS.flatMap((setting) => ["-c", setting]), ...args], { env, input });
}

const inGitFolder = (root: string, path: string): string => join(root, ".git", path);

export const isSparse = (root: string): boolean => existsSync(inGitFolder(root, "info/sparse-checkout"));

async function create(original: string, root: string): Promise<void> {
  const answer = await git(original, ["rev-parse", "--show-object-format", "--git-common-dir"]);
  const [format, commonDir = ""] = answer.split("\n");
  const inOriginal = (path: string): string => resolve(original, commonDir, path);
  const setting = (name: string): Promise<string | undefined> => gitOrNothing(original, ["config", name]);
  const sparse = (await gitOrNothing(original, ["config", "--bool", "core.sparseCheckout"])) ?? "false";
  rmSync(join(root, ".git"), { recursive: true, force: true });
  mkdirSync(root, { recursive: true });
  await gitInCopy(root, ["init", "--quiet", "--template=", `--object-format=${format}`]);
  for (const path of COPIED.filter((each) => sparse === "true" || !each.includes("sparse"))) {
    const file = resolve(original, await git(original, ["rev-parse", "--git-path", path]));
    const text = readText(file, Number.POSITIVE_INFINITY);
    if (text) writeText(inGitFolder(root, path), text);
  }
  if (hasCryptKeys(inOriginal(""))) shareCryptKeys(inOriginal(""), inGitFolder(root, ""));
  // The original's config brings its filters, and the remote from which a partial clone gets missing objects.
  const overrides = {
    "core.bare": "false",
    "core.hooksPath": inGitFolder(root, "hooks"),
    "core.sparseCheckout": sparse,
    "core.sparseCheckoutCone": (await setting("core.sparseCheckoutCone")) ?? "false",
    "lfs.storage": inOriginal((await setting("lfs.storage")) ?? "lfs"),
  };
  const overridesFile = inGitFolder(root, "overrides");
  for (const [name, value] of Object.entries(overrides))
    await gitInCopy(root, ["config", "--file", overridesFile, name, value]);
  for (const file of [inOriginal("config"), overridesFile])
    await gitInCopy(root, ["config", "--add", "include.path", file]);
  writeText(inGitFolder(root, "objects/info/alternates"), `${inOriginal("objects")}\n`);
}

/** Makes the copy's repository if it has none, and gives it the original's present branches and tags. */
export async function prepareRepository(original: string, root: string): Promise<void> {
  // A kill leaves these behind.
  for (const lock of ["index.lock", "HEAD.lock"]) rmSync(inGitFolder(root, lock), { force: true });
  if (!["overrides", "objects/info/alternates"].every((path) => existsSync(inGitFolder(root, path))))
    await create(original, root);
  const format = "--format=%(objectname) %(refname)";
  const refs = await git(original, ["for-each-ref", format, "refs/heads", "refs/remotes", "refs/tags"]);
  writeText(inGitFolder(root, "packed-refs"), refs && `${refs}\n`, { flush: false });
}

/** Points the copy's HEAD at `version`. If that is a tree, HEAD is a commit of it on top of the original's HEAD. */
export async function detachHead(original: string, root: string, version: string): Promise<void> {
  const input = `${version}\nHEAD\nHEAD^{tree}\n`;
  const answer = await git(original, ["cat-file", "--batch-check=%(objectname) %(objecttype)"], { input });
  const [wanted = [], head = [], headTree = []] = answer.split("\n").map((line) => line.split(" "));
  const parents = head[1] === "commit" ? ["-p", head[0] ?? ""] : [];
  const known = wanted[1] === "commit" ? wanted[0] : wanted[0] === headTree[0] && head[0];
  const commit = known || (await gitInCopy(root, ["commit-tree", "--no-gpg-sign", ...parents, "-m", "Copy", version]));
  await gitInCopy(root, ["update-ref", "--no-deref", "HEAD", commit]);
}
