import { sha256 } from "../base/hash.ts";
import { oneLine } from "../base/text.ts";
import { addressOfRemote } from "../forge/address.ts";
import { closingNothing } from "../forge/closing.ts";
import type { PullRequestContent } from "../forge/forge.ts";
import { commitAt, type Repository } from "../git/repository.ts";
import { branchRef, push } from "../git/worktrees.ts";
import { judgedTipOf } from "../loop/ending.ts";
import { asMarkdown } from "../loop/report/markdown.ts";
import { maskedReport, type Report } from "../loop/report/report.ts";
import { hasEnded, needsNothingMore, phaseOf, type Snapshot } from "../loop/report/status.ts";
import { isResting } from "../loop/store/store.ts";
import { noteOwnPush } from "../workspace/pushes.ts";
import { Workspace } from "../workspace/workspace.ts";
import { stored, type TicketContext, type TicketResult } from "./context.ts";
import { targetOf } from "./push.ts";
import { requireRemotes, trackingRef } from "./remote.ts";
import { requireLoop, requireWorktree } from "./require.ts";
import { bodyWith, readTemplate } from "./template.ts";
import type { World } from "./world.ts";

/** What the ticket's pull request should say. The report has its secrets masked. */
export async function contentFor(
  checkout: Repository,
  ticket: TicketContext,
  loop: Snapshot,
  report: Report,
): Promise<PullRequestContent> {
  const { base, branch, issue } = ticket;
  const remotes = await requireRemotes(checkout, ticket);
  const fork = remotes.push === remotes.upstream ? undefined : await addressOfRemote(checkout, remotes.push);
  const upstream = fork && (await addressOfRemote(checkout, remotes.upstream));
  const template = await readTemplate(
    checkout,
    (await commitAt(checkout, trackingRef(remotes.upstream, base))) ?? branchRef(base),
  );
  const text = `${issue ? `Closes #${issue.number}\n\n` : ""}${closingNothing(asMarkdown(report))}`;
  return {
    branch,
    fork: fork?.path === upstream?.path ? undefined : fork?.path.split("/")[0],
    target: (await targetOf(checkout, ticket, remotes))?.branch ?? base,
    // A squash on the forge makes the title a commit's.
    title: closingNothing(oneLine(report.goal, 100)),
    isDraft: !needsNothingMore(loop),
    bodyFrom: (present) => bodyWith(text, closingNothing(template), present),
  };
}

const hashOf = (tip: string, { target, isDraft, bodyFrom }: PullRequestContent): string =>
  sha256(JSON.stringify([tip, target, isDraft, bodyFrom(undefined)]));

/**
 * Pushes the commit that was judged and nothing else, never with force, and makes its pull request say what is true.
 * To `update` is to open no pull request, and to do nothing if nothing has changed.
 */
export async function publish(
  { checkout, forges }: World,
  ticket: TicketContext,
  how: "publish" | "update",
): Promise<TicketResult<"published" | "stale">> {
  const { branch, pullRequest: earlier } = ticket;
  const { tip } = stored(ticket, "surveyed");
  const { worktree } = await requireWorktree(checkout, ticket);
  const loop = requireLoop(checkout, ticket);
  const isAsJudged = hasEnded(phaseOf(loop.value)) ? judgedTipOf(loop.context) === tip : isResting(loop);
  if (!isAsJudged) return { outcome: "stale", why: "The loop has moved on, so nothing was pushed. Try again." };
  const report = await maskedReport(loop, new Workspace(worktree, loop.context.id));
  const content = await contentFor(checkout, ticket, loop, report);
  const shows = hashOf(tip, content);
  if (how === "update" && shows === earlier?.shows) return { outcome: "published" };

  const { push: remote } = await requireRemotes(checkout, ticket);
  noteOwnPush(checkout, tip);
  await push(worktree, remote, branch, tip);
  const forge = await forges.of(ticket);
  const { url, isNew, failure } = await (how === "update" && earlier
    ? forge.update(content, earlier)
    : forge.publish(content, earlier));
  const isSame = url === earlier?.url;
  const updated = failure
    ? `but gh could not bring its pull request up to date: ${failure}`
    : "and its pull request is up to date.";
  const remark = isNew
    ? earlier && `${earlier.url} is no longer open, so this is a new pull request.`
    : `${branch} is pushed, ${updated}`;
  const pullRequest = {
    ...(isSame ? earlier : { state: "open" as const, ciRounds: [] }),
    url,
    failedChecks: tip === ticket.pushed?.commit && isSame ? earlier.failedChecks : 0,
    ...(!failure && { target: content.target }),
    shows: failure ? undefined : shows,
  };
  const remarks = [...ticket.remarks, ...(remark ? [remark] : [])];
  return { outcome: "published", patch: { pushed: { remote, commit: tip }, pullRequest, remarks } };
}
