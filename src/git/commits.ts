import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { simpleGit } from "simple-git";
import { without } from "../base/lists.ts";
import { type Variables, variables } from "../base/variables.ts";
import { confining, GitProblem, git, gitOrNothing } from "./git.ts";
import { errorOfHook, type Hooks, readHooks, withConfinedHooks } from "./hooks.ts";
import { stage } from "./index-file.ts";
import { scratchCommit, setMergeHead } from "./merge.ts";
import { type Repository, requireNothingUnderWay } from "./repository.ts";

/** The agent's shell has this variable, so the reflog shows which moves of HEAD the agent made. */
export const AGENT_MARK = { GIT_REFLOG_ACTION: "loopcraft-agent" };

/** Some machines set git's identity and config by variables. Any other GIT_ variable could misdirect a commit. */
const isHandedOn = (name: string): boolean =>
  !name.startsWith("GIT_") || /^GIT_(AUTHOR_|COMMITTER_|CONFIG_(?!PARAMETERS))/.test(name);

/** The user's variables, and simple-git's permission to use them: it refuses each one that could run a program. */
function environmentOfCommit(config: string[]): { env: Variables; allowEnvironment: string[]; allowConfig: string[] } {
  const handed = Object.entries(variables()).filter(([name]) => isHandedOn(name));
  const handedKeys = handed.flatMap(([name, key = ""]) => (name.startsWith("GIT_CONFIG_KEY_") ? key : []));
  return {
    env: Object.fromEntries(handed),
    allowEnvironment: handed.map(([name]) => name),
    allowConfig: [...config.map((setting) => setting.split("=")[0] ?? ""), ...handedKeys],
  };
}

export class MessageRefused extends GitProblem {}

interface Commit {
  tree: string;
  message: string;
  /** The second parent, for a merge commit. */
  merges?: string;
  /** If set, the user's hooks run. A hook is ended after it has printed nothing for `timeoutMs`. */
  hooks?: { timeoutMs: number; signal: AbortSignal };
}

/** Commits `tree`. If the pre-commit hook refuses, returns its output. Any other failure is thrown. */
export async function commit(
  repository: Repository,
  wanted: Commit,
  userHooks: Promise<Hooks> = readHooks(repository),
): Promise<string | undefined> {
  const staged = requireNothingUnderWay(repository).then(() => stage(repository, wanted.tree));
  const [found] = await Promise.all([userHooks, staged]);
  return withConfinedHooks(found, (settings) => commitIndex(repository, wanted, confining(repository.root, settings)));
}

async function commitIndex(
  repository: Repository,
  { message, merges, hooks }: Commit,
  settings: string[],
): Promise<string | undefined> {
  // git writes this file after the pre-commit hook, and before the hooks that judge the message.
  const draft = join(repository.gitDir, "COMMIT_EDITMSG");
  rmSync(draft, { force: true });
  let exit = { code: 0, said: "" };
  // git would start its housekeeping after each step. The user's next commit or fetch does that.
  const config = ["maintenance.auto=false", ...without(settings, ["-c"])];
  const { env, ...allowed } = environmentOfCommit(config);
  const committer = simpleGit({
    baseDir: repository.root,
    ...allowed,
    config,
    unsafe: {
      allowUnsafeConfigEnvCount: true,
      allowUnsafeHooksPath: true,
      allowUnsafeFilter: true,
      allowUnsafeExec: true,
    },
    input: () => message,
    ...(hooks && { abort: hooks.signal, timeout: { block: hooks.timeoutMs } }),
    errors(error, { exitCode, stdOut, stdErr }): Buffer | Error | undefined {
      exit = {
        code: exitCode,
        said: Buffer.concat([...stdOut, ...stdErr])
          .toString()
          .trim(),
      };
      return error ?? (exitCode === 0 ? undefined : Buffer.from("it gave no reason"));
    },
  });
  try {
    if (merges) setMergeHead(repository, merges);
    await committer
      .env(env)
      .raw(["commit", "--allow-empty", "--cleanup=whitespace", "--file=-", ...(hooks ? [] : ["--no-verify"])]);
    return undefined;
  } catch (error) {
    if (hooks && exit.code === 1 && !existsSync(draft)) return errorOfHook(exit.said) || "The hook gave no reason.";
    const said = `git commit failed: ${errorOfHook((error as Error).message).slice(-2000)}`;
    if (exit.code !== 1) throw new GitProblem(said);
    throw new MessageRefused(`${said}\nIf a hook refuses the message, change the step's title in the plan.`);
  } finally {
    if (merges) setMergeHead(repository, undefined);
  }
}

/** Keeps a commit in a ref under `refs/loopcraft/`, and returns the ref. Its name ends with the start of `id`. */
export async function keepInRef({ root }: Repository, name: string, commit: string, id = commit): Promise<string> {
  const ref = `refs/loopcraft/${name}-${id.slice(0, 7)}`;
  await git(root, ["update-ref", ref, commit]);
  return ref;
}

/** Saves a tree in a ref under `refs/loopcraft/`, and returns the ref. */
export async function shelve(
  repository: Repository,
  name: string,
  tree: string,
  parent: string | undefined,
): Promise<string> {
  const saved = await scratchCommit(repository, tree, parent ? [parent] : [], `LoopCraft: ${name}`);
  return keepInRef(repository, name, saved, tree);
}

/** Moves the branch, if it is still at `from`, and leaves the index and the work tree alone. */
export async function moveHead(repository: Repository, from: string, to: string): Promise<void> {
  await git(repository.root, ["update-ref", "-m", "loopcraft", "HEAD", to, from]);
}

/** The commit that HEAD was at before the agent's last commits and resets. Undefined if the user moved HEAD last. */
export async function headBeforeAgent({ root }: Repository, head: string): Promise<string | undefined> {
  const log = (await gitOrNothing(root, ["reflog", "-500", "--format=%H %gs", "HEAD"])) ?? "";
  const moves = log.split("\n").map((line) => line.split(" "));
  const others = moves.findIndex(([, action]) => !action?.startsWith(AGENT_MARK.GIT_REFLOG_ACTION));
  const before = others > 0 ? moves[others]?.[0] : undefined;
  if (!before) return undefined;
  // Commits that have been pushed are never undone, whoever made them.
  const count = (...more: string[]): Promise<string> =>
    git(root, ["rev-list", "--count", `${before}..${head}`, ...more]);
  return (await count()) === (await count("--not", "--remotes")) ? before : undefined;
}

/** The commits after `head` that carry all of these trailers, newest first. */
export async function commitsWith(
  { root }: Repository,
  head: string,
  trailers: string[],
): Promise<{ commit: string; tree: string; parent: string }[]> {
  const greps = trailers.map((trailer) => `--grep=^${trailer}$`);
  const log = await git(root, ["log", "--first-parent", "--format=%H %T %P", "--all-match", ...greps, `${head}..HEAD`]);
  return log
    .split("\n")
    .filter(Boolean)
    .map((line) => line.split(" "))
    .map(([commit = "", tree = "", parent = ""]) => ({ commit, tree, parent }));
}
