import { Problem } from "../base/problem.ts";
import { lines, oneLine } from "../base/text.ts";
import { onPath } from "../checks/find.ts";
import { git, gitOrNothing } from "../git/git.ts";
import { isAncestor, type Repository } from "../git/repository.ts";
import { headOf, push } from "../git/worktrees.ts";
import { asMarkdown } from "../loop/report/markdown.ts";
import { maskedReport, type Report } from "../loop/report/report.ts";
import { isClear } from "../loop/report/status.ts";
import { Workspace } from "../workspace/workspace.ts";
import { isOver, type Ticket } from "./context.ts";
import { requireWorktree } from "./landing.ts";
import { loopOf, readTicket } from "./store.ts";

/** GitHub takes a body of 65,536 characters. */
const MAX_BODY = 65_000;

async function requireRemote({ root }: Repository, base: string): Promise<string> {
  const remotes = (await git(root, ["remote"])).split("\n").filter(Boolean);
  const own = await gitOrNothing(root, ["config", `branch.${base}.remote`]);
  const remote = [own, "origin", remotes.length === 1 && remotes[0]].find((each) => each && remotes.includes(each));
  if (remote) return remote;
  throw new Problem(
    remotes.length === 0
      ? "The repository has no remote. Add one with `git remote add origin <url>`."
      : `${base} follows none of the remotes. Choose one with \`git branch --set-upstream-to <remote>/${base} ${base}\`.`,
  );
}

/** `host/owner/name`, if the URL is a forge's. Left to itself, gh would aim at the parent of a fork. */
export function forgeOf(url: string): string | undefined {
  const [, host, path] =
    /^(?:(?:https?|ssh|git):\/\/)?(?:[^@/]+@)?([^/:]+)(?::\d+(?=\/))?[:/]\/?([^/]+\/[^/]+?)(?:\.git)?\/?$/.exec(url) ??
    [];
  return host && !/^(file:|[./~])/.test(url) && /:/.test(url) ? `${host}/${path}` : undefined;
}

/** The branch of the last ticket that it comes after, until that has landed or its pull request is merged. */
async function targetOf(checkout: Repository, { after, base }: Ticket, remote: string): Promise<string> {
  const open = after.flatMap((name) => readTicket(checkout, name) ?? []).filter((each) => !isOver(each));
  for (const { name, branch } of open.toReversed()) {
    if (await isAncestor(checkout, headOf(branch), `refs/remotes/${remote}/${base}`)) continue;
    if (await git(checkout.root, ["ls-remote", remote, headOf(branch)])) return branch;
    throw new Problem(
      `It comes after ${name}, whose branch is not on ${remote}. Run \`loopcraft pr --loop ${name}\` first.`,
    );
  }
  return base;
}

export function requireGh(dir: string): void {
  if (!onPath("gh", dir))
    throw new Problem("gh is not on the PATH. Install it (https://cli.github.com), and run `gh auth login`.");
}

interface PullRequest {
  /** The remote's. */
  url: string;
  branch: string;
  target: string;
  /** With its secrets masked. */
  report: Report;
  isDraft: boolean;
}

/** Opens a pull request for a branch that is pushed, unless it has one. */
export async function createPullRequest(
  checkout: Repository,
  { url, branch, target, report, isDraft }: PullRequest,
): Promise<{ address: string; isNew: boolean }> {
  const body = asMarkdown(report);
  const forge = forgeOf(url);
  const options = [`--head=${branch}`, `--base=${target}`, `--title=${oneLine(report.goal, 100)}`, "--body-file=-"];
  const { execa } = await import("execa");
  const { failed, stdout, stderr } = await execa(
    "gh",
    ["pr", "create", ...options, ...(forge ? [`--repo=${forge}`] : []), ...(isDraft ? ["--draft"] : [])],
    {
      cwd: checkout.root,
      input:
        body.length > MAX_BODY
          ? `${body.slice(0, body.lastIndexOf("\n", MAX_BODY))}\n\n… \`loopcraft report\` has the rest.`
          : body,
      reject: false,
    },
  );
  const open = /already exists:?\s+(\S+)/.exec(stderr)?.[1];
  if (open) return { address: open, isNew: false };
  if (failed)
    throw new Problem(
      lines(`${branch} is pushed, but gh could not open a pull request. Fix that, and run this again.`, stderr),
    );
  return { address: stdout.trim(), isNew: true };
}

/** Pushes the ticket's branch and nothing else, never with force, and opens a pull request. Gives its address. */
export async function openPullRequest(checkout: Repository, ticket: Ticket): Promise<string> {
  const { name, branch, base, state, start } = ticket;
  if (isOver(ticket)) throw new Problem(`${name} has been ${state}, so it has no branch.`);
  const loop = loopOf(checkout, ticket);
  const { worktree, tip } = loop ? await requireWorktree(checkout, ticket) : {};
  if (!loop || !worktree || tip === start?.commit) throw new Problem(`${branch} has no commit of its own yet.`);
  requireGh(checkout.dir);
  const remote = await requireRemote(checkout, base);
  const target = await targetOf(checkout, ticket, remote);
  const report = await maskedReport(loop, new Workspace(worktree, loop.context.id));
  const url = (await gitOrNothing(checkout.root, ["config", `remote.${remote}.url`])) ?? "";
  await push(worktree, remote, branch);
  const { address, isNew } = await createPullRequest(checkout, {
    url,
    branch,
    target,
    report,
    isDraft: !isClear(loop),
  });
  return isNew ? address : `${branch} is pushed, and has a pull request already: ${address}`;
}
