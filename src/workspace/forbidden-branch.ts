import { cut } from "../base/excerpt.ts";
import { quoted } from "../base/shell.ts";
import { lines } from "../base/text.ts";
import type { Config } from "../config/config.ts";
import { asksForBranch, errorOfHook, readHooks } from "../git/hooks.ts";
import { commitAt } from "../git/repository.ts";
import { currentBranch } from "../git/worktrees.ts";
import { exec } from "../sandbox/current.ts";
import type { Contents } from "./copy.ts";
import { gitInCopy } from "./copy-repository.ts";
import { SetupFailed } from "./copy-state.ts";
import type { Workspace } from "./workspace.ts";

const OTHER_BRANCH = "loopcraft/trial";

/**
 * Returns a message if the pre-commit hook forbids commits on this branch. The hook is tried in the copy, where it cannot
 * touch the user's files. A hook that fails on another branch too has another reason, which a step may be meant to fix.
 */
export async function whyForbidden(
  workspace: Workspace,
  config: Config,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { repository } = workspace;
  if (workspace.background) return undefined;
  const hooks = await readHooks(repository);
  if (!asksForBranch(repository, hooks)) return undefined;
  const head = await commitAt(repository, "HEAD");
  const branch = await currentBranch(repository.root);
  if (!head || !branch) return undefined;
  const copy = workspace.copyFor(config);
  const command = `git -c ${quoted(`core.hooksPath=${hooks.folder}`)} hook run pre-commit`;
  const timeoutMs = config.checkTimeoutSeconds * 1000;
  async function refusalOn(name: string, { env }: Contents): Promise<string | undefined> {
    await gitInCopy(copy.root, ["checkout", "--quiet", "--force", "-B", name, head ?? ""]);
    const { outcome, output } = await exec(command, { purpose: "hook", cwd: copy.root, env, timeoutMs, signal });
    await gitInCopy(copy.root, ["checkout", "--quiet", "--force", "--detach"]);
    await gitInCopy(copy.root, ["branch", "--quiet", "-D", name]);
    return outcome === "passed" ? undefined : cut(errorOfHook(output), 1000) || "(nothing)";
  }
  const tryBoth = async (_: string, contents: Contents): Promise<string | undefined> => {
    const said = await refusalOn(branch, contents);
    return said && !(await refusalOn(OTHER_BRANCH, contents)) ? said : undefined;
  };
  const said = await copy.use(head, tryBoth, signal).catch((error: unknown) => {
    if (!(error instanceof SetupFailed)) throw error;
  });
  if (!said) return undefined;
  return lines(
    `Your pre-commit hook forbids commits on ${branch}. Run \`git switch -c NAME\`, and resume. It said:`,
    said,
  );
}
