import { requireLock } from "../base/fence.ts";
import { Problem } from "../base/problem.ts";
import { lines, oneLine } from "../base/text.ts";
import { onPath } from "../checks/find.ts";
import { gitOrNothing } from "../git/git.ts";
import type { Repository } from "../git/repository.ts";
import { push } from "../git/worktrees.ts";
import { judgedTipOf } from "../loop/context.ts";
import { asMarkdown } from "../loop/report/markdown.ts";
import { maskedReport, type Report } from "../loop/report/report.ts";
import { hasEnded, needsNothingMore, phaseOf } from "../loop/report/status.ts";
import { isResting } from "../loop/store/store.ts";
import { noteOwnPush } from "../workspace/pushes.ts";
import { Workspace } from "../workspace/workspace.ts";
import { stored, type TicketContext, type TicketResult } from "./context.ts";
import { requireRemote, targetOf } from "./remote.ts";
import { requireLoop, requireWorktree } from "./require.ts";

/** GitHub takes a body of 65,536 characters. */
const MAX_BODY = 65_000;

/** `host/owner/name`, if the URL is a forge's. Left to itself, gh would aim at the parent of a fork. */
export function forgeOf(url: string): string | undefined {
  const [, host, path] =
    /^(?:(?:https?|ssh|git):\/\/)?(?:[^@/]+@)?([^/:]+)(?::\d+(?=\/))?[:/]\/?([^/]+\/[^/]+?)(?:\.git)?\/?$/.exec(url) ??
    [];
  return host && !/^(file:|[./~])/.test(url) && /:/.test(url) ? `${host}/${path}` : undefined;
}

export function requireGh(dir: string): void {
  if (!onPath("gh", dir))
    throw new Problem("gh is not on the PATH. Install it (https://cli.github.com), and run `gh auth login`.");
}

interface PullRequest {
  /** The remote's URL. */
  url: string;
  branch: string;
  target: string;
  /** With its secrets masked. */
  report: Report;
  isDraft: boolean;
}

function bodyOf(report: Report): string {
  const body = asMarkdown(report);
  return body.length > MAX_BODY
    ? `${body.slice(0, body.lastIndexOf("\n", MAX_BODY))}\n\n… \`loopcraft report\` has the rest.`
    : body;
}

/** Opens a pull request for a branch that is pushed. If it has one, that gets the present report and draft state. */
export async function createPullRequest(
  checkout: Repository,
  { url, branch, target, report, isDraft }: PullRequest,
): Promise<{ address: string; remark?: string }> {
  const forge = forgeOf(url);
  const { execa } = await import("execa");
  const gh = (args: string[], input = ""): Promise<{ failed: boolean; stdout: string; stderr: string }> => {
    requireLock();
    return execa("gh", ["pr", ...args, ...(forge ? [`--repo=${forge}`] : [])], {
      cwd: checkout.root,
      input,
      reject: false,
    });
  };
  const options = [`--head=${branch}`, `--base=${target}`, `--title=${oneLine(report.goal, 100)}`, "--body-file=-"];
  const { failed, stdout, stderr } = await gh(["create", ...options, ...(isDraft ? ["--draft"] : [])], bodyOf(report));
  const open = /already exists:?\s+(\S+)/.exec(stderr)?.[1];
  if (!open && failed)
    throw new Problem(
      lines(`${branch} is pushed, but gh could not open a pull request. Fix that, and run this again.`, stderr),
    );
  if (!open) return { address: stdout.trim() };
  const updates = [
    await gh(["edit", open, "--body-file=-"], bodyOf(report)),
    await gh(["ready", open, ...(isDraft ? ["--undo"] : [])]),
  ];
  const failure = updates.find((each) => each.failed);
  const how = failure
    ? `gh could not bring it up to date: ${oneLine(failure.stderr)}`
    : "It now has the present report.";
  return { address: open, remark: `${branch} is pushed, and has a pull request already. ${how}` };
}

/** Pushes the commit that was judged and nothing else, never with force, and opens a pull request. */
export async function publish(
  checkout: Repository,
  ticket: TicketContext,
): Promise<TicketResult<"published" | "stale">> {
  const { branch, base } = ticket;
  const { tip } = stored(ticket, "surveyed");
  const { worktree } = await requireWorktree(checkout, ticket);
  const loop = requireLoop(checkout, ticket);
  const isAsJudged = hasEnded(phaseOf(loop.value)) ? judgedTipOf(loop.context) === tip : isResting(loop);
  if (!isAsJudged) return { outcome: "stale", why: "The loop has moved on, so nothing was pushed. Try again." };
  const remote = await requireRemote(checkout, base);
  const report = await maskedReport(loop, new Workspace(worktree, loop.context.id));
  const url = (await gitOrNothing(checkout.root, ["config", `remote.${remote}.url`])) ?? "";
  const target = (await targetOf(checkout, ticket, remote))?.branch ?? base;
  noteOwnPush(checkout, tip);
  await push(worktree, remote, branch, tip);
  const { address, remark } = await createPullRequest(checkout, {
    url,
    branch,
    target,
    report,
    isDraft: !needsNothingMore(loop),
  });
  const remarks = [...ticket.remarks, ...(remark ? [remark] : [])];
  return { outcome: "published", patch: { pushed: { remote, commit: tip }, pullRequest: { url: address }, remarks } };
}
