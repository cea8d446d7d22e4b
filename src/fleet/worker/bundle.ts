import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { dataHome } from "../../base/paths.ts";
import { Problem } from "../../base/problem.ts";
import { git, gitOrNothing } from "../../git/git.ts";
import { scratchCommit } from "../../git/merge.ts";
import type { Repository } from "../../git/repository.ts";
import { maskAll } from "../../verify/secrets.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Lease } from "./lease.ts";

// Work that is not pushed travels to the next worker as a git bundle, inside the checkpoint.

const REF = "refs/loopcraft/unpushed";
const UNPUSHED = [REF, "--not", "--remotes=origin"];

/** For a file in Git LFS, a bundle would have only this pointer and not the contents. */
const LFS_POINTER = /^oid sha256:\w{64}$/m;

/** Masking would change the work, so a bundle with a secret is not sent at all. */
async function whyNotSent(workspace: Workspace, secrets: string[]): Promise<string | undefined> {
  const options = ["--patch", "--text", "--unified=0", "--no-color", "--no-ext-diff", "--no-textconv", "--format=%B"];
  const log = await git(workspace.repository.root, ["log", ...options, ...UNPUSHED]);
  const added = log.replace(/^(-.*|@@.*|\+)/gm, "");
  if (LFS_POINTER.test(added)) return "has files of Git LFS";
  const [masked] = await maskAll([added], workspace, secrets);
  return masked === added ? undefined : "holds a secret";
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
  const file = dataHome("kept", "fleet", `${job.name}-${job.index + 1}-${last.slice(0, 7)}.bundle`);
  mkdirSync(dirname(file), { recursive: true });
  await git(repository.root, ["bundle", "create", "--quiet", file, ...UNPUSHED]);
  const isTooLarge = 4 * Math.ceil(statSync(file).size / 3) > maxBytes;
  const why = isTooLarge ? "is too large" : await whyNotSent(workspace, worker.secrets);
  if (why)
    return new Problem(
      `The work that is not pushed ${why}, so Temporal cannot keep it, and it will be done again. It is ${REF} in ${file} on ${hostname()}.`,
    );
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
