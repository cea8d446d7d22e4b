import { cut } from "../base/excerpt.ts";
import { quoted } from "../base/shell.ts";
import { lines } from "../base/text.ts";
import type { Config } from "../config/config.ts";
import { GitProblem } from "../git/git.ts";
import { asksForBranch, errorOfHook, readHooks } from "../git/hooks.ts";
import type { WorkTreeFiles } from "../git/snapshot.ts";
import { exec } from "../sandbox/current.ts";
import type { Contents } from "./copy.ts";
import { gitInCopy } from "./copy-repository.ts";
import { SetupFailed } from "./copy-state.ts";
import type { Workspace } from "./workspace.ts";

const OTHER_BRANCH = "loopcraft/trial";

/**
 * Throws if the pre-commit hook forbids commits on this branch. The hook is tried in the copy, where it cannot touch
 * the user's files. If it fails on another branch too, it has another reason, which a step may be meant to fix.
 */
export async function requireAllowedBranch(
  workspace: Workspace,
  config: Config,
  { head, branch }: WorkTreeFiles,
  signal: AbortSignal,
): Promise<void> {
  if (!head || !branch || workspace.background) return;
  const hooks = await readHooks(workspace.repository);
  if (!asksForBranch(workspace.repository, hooks)) return;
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
  if (said)
    throw new GitProblem(
      lines(
        `Your pre-commit hook forbids commits on ${branch}. Run \`git switch -c NAME\`, and resume. It said:`,
        said,
      ),
    );
}
