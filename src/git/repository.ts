import { appendFileSync, existsSync, mkdirSync, readdirSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { FILES, readText } from "../base/files.ts";
import { variables } from "../base/variables.ts";
import { requireVersion } from "../base/versions.ts";
import { GitProblem, git, gitOrNothing } from "./git.ts";

export interface Repository {
  /** The project's folder. */
  dir: string;
  /** The top of its work tree. */
  root: string;
  /** The path of the project's folder from the root, such as "" or "packages/api/". */
  prefix: string;
  /** This work tree's own git folder. */
  gitDir: string;
  /** The git folder that all of the repository's work trees share. */
  commonDir: string;
  /** The tree of each commit or tree that `treeOf` was asked about, by its id. An id always has the same tree. */
  knownTrees: Map<string, string>;
}

const GIT_FLOOR = "2.30";

/** Merging without a work tree needs `git merge-tree --write-tree`. */
export async function requireMerging(dir: string): Promise<void> {
  requireVersion("git", await git(dir, ["--version"]), "2.38", "To land or push a background loop, LoopCraft");
}

const OPENCODE_OWN = /^(\.opencode|(opencode|tui)\.jsonc?|\.DS_Store)$/;

const UNDER_WAY: Record<string, string> = {
  MERGE_HEAD: "merge",
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
};

export async function findRepository(dir: string): Promise<Repository | undefined> {
  const answer = await gitOrNothing(dir, [
    "rev-parse",
    "--show-toplevel",
    "--absolute-git-dir",
    "--git-common-dir",
    "--show-prefix",
  ]);
  const [root, gitDir, common = "", prefix = ""] = answer?.split("\n") ?? [];
  if (!root || !gitDir) return undefined;
  return { dir, root, gitDir, prefix, commonDir: resolve(realpathSync(dir), common), knownTrees: new Map() };
}

/** Returns the project's repository, or undefined for an empty folder. Throws if git cannot commit here. */
export async function requireGit(dir: string): Promise<Repository | undefined> {
  const version = await gitOrNothing(dir, ["--version"]);
  if (!version) throw new GitProblem("git is not on the PATH. Install git, then start OpenCode again.");
  requireVersion("git", version, GIT_FLOOR);
  const repository = await findRepository(dir);
  if (!repository && !readdirSync(dir).every((name) => OPENCODE_OWN.test(name))) {
    const said = await git(dir, ["rev-parse", "--show-toplevel"]).catch((error: Error) => error.message);
    if (!said.includes("not a git repository")) throw new GitProblem(said);
    throw new GitProblem(
      "This folder has files but is not a git repository. Run `git init`, and commit what you want kept.",
    );
  }
  // Without this setting git makes an identity up from the machine's name.
  const strict = variables().EMAIL ? [] : ["-c", "user.useConfigOnly=true"];
  if (!(await gitOrNothing(dir, [...strict, "var", "GIT_COMMITTER_IDENT"])))
    throw new GitProblem(
      'git has no identity. Run `git config --global user.name "Your Name"` and `git config --global user.email you@example.com`.',
    );
  if (repository) await requireNothingUnderWay(repository);
  if (repository?.prefix && (await gitOrNothing(dir, ["--no-literal-pathspecs", "check-ignore", "."])))
    throw new GitProblem(
      `The repository at ${repository.root} ignores this folder. Run \`git init\` here, or stop ignoring it.`,
    );
  return repository;
}

/** The merge, rebase or the like that git is in the middle of. */
export async function underWay(repository: Repository): Promise<string | undefined> {
  const has = (name: string): boolean => existsSync(join(repository.gitDir, name));
  // With reftable, these two refs are not files.
  const refs = has("reftable") ? ["CHERRY_PICK_HEAD", "REVERT_HEAD"] : [];
  const found = await Promise.all(refs.map(async (ref) => (await commitAt(repository, ref)) && ref));
  return Object.entries(UNDER_WAY).find(([marker]) => has(marker) || found.includes(marker))?.[1];
}

export async function requireNothingUnderWay(repository: Repository): Promise<void> {
  const what = await underWay(repository);
  if (what) throw new GitProblem(`A ${what} is under way. Finish it, or run \`git ${what} --abort\`.`);
}

export async function createRepository(dir: string): Promise<Repository> {
  await git(dir, ["init"]);
  const repository = await findRepository(dir);
  if (!repository) throw new GitProblem(`git init made no repository in ${dir}.`);
  return repository;
}

/** A pattern of git's that matches this one path from the root. */
export const patternFor = (path: string): string => `/${path.replace(/[\\*?[ ]/g, "\\$&")}`;

/** Keeps the state, the plan and these paths out of `git status` without touching a tracked file. */
export async function hideOwnFiles({ root }: Repository, paths: string[] = []): Promise<void> {
  const file = resolve(root, await git(root, ["rev-parse", "--git-path", "info/exclude"]));
  const present = (readText(file) ?? "").split("\n");
  // The star covers the temporary file of an atomic write.
  const own = [FILES.state, FILES.plan].map((name) => `**/${name}*`);
  const missing = [...own, ...paths.map(patternFor)].filter((line) => !present.includes(line));
  mkdirSync(dirname(file), { recursive: true });
  if (missing.length > 0) appendFileSync(file, `\n${missing.join("\n")}\n`);
}

export const isAncestor = async ({ root }: Repository, older: string, newer = "HEAD"): Promise<boolean> =>
  (await gitOrNothing(root, ["merge-base", "--is-ancestor", older, newer])) !== undefined;

/** The commit that a ref names, if it names one. */
export const commitAt = ({ root }: Repository, ref: string): Promise<string | undefined> =>
  gitOrNothing(root, ["rev-parse", "--verify", "--end-of-options", `${ref}^{commit}`]);

/** A line in this format for each ref that matches one of the patterns. */
export const listRefs = async ({ root }: Repository, format: string, patterns: string[]): Promise<string[]> =>
  (await git(root, ["for-each-ref", `--format=${format}`, ...patterns])).split("\n").filter(Boolean);
