import { z } from "zod";
import type { Thread } from "./forge.ts";
import { allPages, type Gh, nodesOf, PAGE_INFO, pageOf } from "./gh.ts";
import { pullRequestAt } from "./github-pull-requests.ts";

/** The end of a comment's piece of the diff has the lines that it is about. */
const QUOTED_LINES = 6;

const Author = z.object({ login: z.string() }).nullable();

/** An author's association, such as MEMBER, says nothing about their rights. This field does. */
const BY_WRITER = "authorCanPushToRepository commit { oid }";
const ByWriter = z.object({ authorCanPushToRepository: z.boolean(), commit: z.object({ oid: z.string() }).nullable() });

const REVIEWS = `headRefOid latestOpinionatedReviews(first: 100) { nodes { id state body author { login } ${BY_WRITER} } }`;
const Review = ByWriter.extend({ id: z.string(), state: z.string(), body: z.string(), author: Author });
const Reviews = z.object({ headRefOid: z.string(), latestOpinionatedReviews: z.object({ nodes: nodesOf(Review) }) });

const THREAD = `isResolved isOutdated path line comments(last: 30) {
  nodes { id state body diffHunk isMinimized author { login } pullRequestReview { ${BY_WRITER} } }
}`;
const Comment = z.object({
  id: z.string(),
  state: z.string(),
  body: z.string(),
  diffHunk: z.string(),
  isMinimized: z.boolean(),
  author: Author,
  pullRequestReview: ByWriter.nullable(),
});
const ReviewThread = z.object({
  isResolved: z.boolean(),
  isOutdated: z.boolean(),
  path: z.string(),
  line: z.number().nullable(),
  comments: z.object({ nodes: nodesOf(Comment) }),
});

function threadOf({ isOutdated, path, line, comments }: z.output<typeof ReviewThread>, head: string): Thread {
  // A pending comment is a draft of the user's own. A minimized one was hidden by a maintainer.
  const usable = comments.nodes.filter(
    (each) => each.pullRequestReview?.authorCanPushToRepository && each.state !== "PENDING" && !each.isMinimized,
  );
  return {
    place: line ? `${path}:${line}` : path,
    lines: usable[0]?.diffHunk.split("\n").slice(-QUOTED_LINES).join("\n"),
    comments: usable.map(({ id, author, body, pullRequestReview }) => ({
      id,
      author: author?.login ?? "",
      body,
      isCurrent: !isOutdated || pullRequestReview?.commit?.oid === head,
    })),
  };
}

export async function readThreads(gh: Gh, url: string): Promise<{ head: string; threads: Thread[] }> {
  const ask = async <Fields>(fields: string, schema: z.ZodType<Fields>): Promise<Fields> =>
    (await gh.query(`${pullRequestAt(url)} { ${fields} }`, z.object({ pullRequest: schema }))).pullRequest;
  const { headRefOid: head, latestOpinionatedReviews: reviews } = await ask(REVIEWS, Reviews);
  const objections = reviews.nodes
    .filter(
      ({ state, body, authorCanPushToRepository }) =>
        state === "CHANGES_REQUESTED" && body && authorCanPushToRepository,
    )
    .map(({ id, author, body, commit }) => ({
      comments: [{ id, author: author?.login ?? "", body, isCurrent: commit?.oid === head }],
    }));
  const threads = await allPages(async (paging) => {
    const fields = `reviewThreads(${paging}) { ${PAGE_INFO} nodes { ${THREAD} } }`;
    return (await ask(fields, z.object({ reviewThreads: pageOf(ReviewThread) }))).reviewThreads;
  });
  const unresolved = threads.filter(({ isResolved }) => !isResolved);
  return { head, threads: [...objections, ...unresolved.map((thread) => threadOf(thread, head))] };
}
