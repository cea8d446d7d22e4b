import { cpSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join, resolve } from "node:path";
import { Problem } from "../../base/problem.ts";
import { git, gitOrNothing } from "../../git/git.ts";
import { scratchCommit } from "../../git/merge.ts";
import type { Repository } from "../../git/repository.ts";
import { maskAll } from "../../verify/secrets.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { bundlePath } from "./kept.ts";
import type { Lease } from "./lease.ts";

// Work that is not pushed travels to the next worker as a git bundle, inside the checkpoint.

const REF = "refs/loopcraft/unpushed";
const UNPUSHED = [REF, "--not", "--remotes=origin"];

const PATCHES = ["log", "--patch", "--text", "--unified=0", "--no-color", "--no-ext-diff", "--no-textconv"];

/** The ids of the work's files in Git LFS. A bundle has only their pointers, and not their contents. */
async function lfsObjects({ root }: Repository): Promise<string[]> {
  const log = await git(root, [...PATCHES, "-G^oid sha256:", "--format=", ...UNPUSHED]);
  return log.match(/(?<=^\+oid sha256:)\w{64}$/gm) ?? [];
}

/** The clone is about to be removed, and it has the only copy of these files. */
async function copyLfsObjects({ root, commonDir }: Repository, ids: string[], folder: string): Promise<void> {
  const storage = resolve(commonDir, (await gitOrNothing(root, ["config", "lfs.storage"])) ?? "lfs");
  for (const path of ids.map((id) => join("objects", id.slice(0, 2), id.slice(2, 4), id)))
    if (existsSync(join(storage, path))) cpSync(join(storage, path), join(folder, path));
}

/** Masking would change the work, so a bundle with a secret is not sent at all. */
async function holdsSecret(workspace: Workspace, secrets: string[]): Promise<boolean> {
  const log = await git(workspace.repository.root, [...PATCHES, "--format=%B", ...UNPUSHED]);
  const added = log.replace(/^(-.*|@@.*|\+)/gm, "");
  const [masked] = await maskAll([added], workspace, secrets);
  return masked !== added;
}

/**
 * Returns a bundle in base64. It has the commits up to `head` that the remote lacks, and then a commit for each of
 * `trees`. A bundle that cannot go to Temporal stays on this machine, and the Problem that is returned says where.
 */
export async function pack(
  { job, worker }: Lease,
  workspace: Workspace,
  { head, trees }: { head: string; trees: string[] },
  maxBytes: number,
): Promise<string | Problem> {
  const { repository } = workspace;
  let last = head;
  for (const tree of trees) last = await scratchCommit(repository, tree, [last], "Uncommitted work");
  await git(repository.root, ["update-ref", REF, last]);
  const file = bundlePath(job, last);
  await git(repository.root, ["bundle", "create", "--quiet", file, ...UNPUSHED]);
  const inLfs = await lfsObjects(repository);
  if (inLfs.length > 0) await copyLfsObjects(repository, inLfs, `${file}.lfs`);
  const why =
    (inLfs.length > 0 && `has files of Git LFS (their contents are in ${file}.lfs)`) ||
    (4 * Math.ceil(statSync(file).size / 3) > maxBytes && "is too large") ||
    ((await holdsSecret(workspace, worker.secrets)) && "holds a secret");
  if (why) {
    const message = `The work that is not pushed ${why}, so Temporal cannot keep it, and it will be done again. It is ${REF} in ${file} on ${hostname()}.`;
    worker.say(`${job.name}: ${job.url}: ${message}`);
    return new Problem(message);
  }
  const bundle = readFileSync(file, "base64");
  rmSync(file);
  return bundle;
}

/** Adds a bundle's commits to the clone, and returns the last. Returns undefined if what they build on is gone. */
export async function unpack({ root, gitDir }: Repository, bundle: string): Promise<string | undefined> {
  const file = join(gitDir, "unpushed.bundle");
  writeFileSync(file, bundle, "base64");
  return (await gitOrNothing(root, ["bundle", "unbundle", file]))?.split(" ")[0];
}
