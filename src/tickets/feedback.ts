import { cut } from "../base/excerpt.ts";
import { union } from "../base/lists.ts";
import { Problem } from "../base/problem.ts";
import { counted, some } from "../base/text.ts";
import { readPrompts } from "../config/prompts.ts";
import type { FailedCheck, Thread } from "../forge/forge.ts";
import type { Extension } from "../loop/events.ts";
import { titleLike } from "../loop/plan/steps.ts";
import { maskIn } from "../verify/secrets.ts";
import type { TicketContext, TicketResult } from "./context.ts";
import { describeNotOpen } from "./messages.ts";
import { requireLoop } from "./require.ts";
import type { World } from "./world.ts";

// Making a revision from what has come back on a pull request.

/** What does not fit into one revision is left for the next. */
const THREADS_CHARACTERS = 60_000;
const COMMENT_CHARACTERS = 6000;
const THREAD_COMMENTS = 8;

/** Checks that fail together mostly have one cause, so the rest are only named. */
const MAX_LOGS = 3;

/** Others' text cannot end the part of the prompt that it is in, or begin one of LoopCraft's. */
const asMaterial = (text: string): string =>
  text.replace(/<(?=\/?(thread|comment|log|loopcraft|user|goal)\b)/gi, "&lt;");

/** The threads with a current comment that no revision has handled, as many as fit. */
function newThreads(all: Thread[], handled: string[]): Thread[] {
  let room = THREADS_CHARACTERS;
  return all
    .filter(({ comments }) => comments.some(({ id, isCurrent }) => isCurrent && !handled.includes(id)))
    .filter((thread) => {
      const hasRoom = room > 0;
      room -= JSON.stringify(valuesOf(thread, handled)).length;
      return hasRoom;
    });
}

const valuesOf = ({ place = "", lines = "", comments }: Thread, handled: string[]): object => ({
  place: asMaterial(place) || undefined,
  lines: asMaterial(cut(lines, 1000)),
  comments: comments.slice(-THREAD_COMMENTS).map(({ id, author, body }) => ({
    author,
    body: asMaterial(cut(body, COMMENT_CHARACTERS)),
    isHandled: handled.includes(id),
  })),
});

async function logsOf(failed: FailedCheck[]): Promise<object[]> {
  const logs: object[] = [];
  for (const [index, { name, readLog }] of failed.entries())
    logs.push({ name: asMaterial(name), log: index < MAX_LOGS ? asMaterial(await readLog()) : "" });
  return logs;
}

const checkKey = (head: string, { name }: FailedCheck): string => `${head} ${name}`;

function requireOpen(ticket: TicketContext): NonNullable<TicketContext["pullRequest"]> {
  if (ticket.pullRequest?.state === "open") return ticket.pullRequest;
  const { text, next } = describeNotOpen(ticket);
  throw new Problem(text, next);
}

/** The outcome is `checks` if the revision is about a failed check, whatever else it has. */
export async function readFeedback(
  { checkout, forges }: World,
  ticket: TicketContext,
  what: "all" | "comments",
): Promise<TicketResult<"checks" | "comments" | "nothing">> {
  const { pushed, status, remarks } = ticket;
  const pullRequest = requireOpen(ticket);
  const { task, plan } = requireLoop(checkout, ticket).context;
  const forge = await forges.of(ticket);
  const { head, threads: unresolved } = await forge.threads(pullRequest.url);
  const failures = what === "all" ? await forge.failures(pullRequest.url) : { head, own: [], shared: [] };
  // The forge may lag behind a push, or someone has pushed since the fetch.
  if (head !== pushed?.commit || failures.head !== head)
    return {
      outcome: "nothing",
      patch: { remarks: [...remarks, "The pull request's head has just moved. Try again."] },
    };

  const threads = newThreads(unresolved, task.handled);
  const failed = failures.own.filter((check) => !task.handled.includes(checkKey(head, check)));
  const skipped = failures.shared.length > 0 ? [`Failing on the base too, so skipped: ${some(failures.shared)}`] : [];
  if (threads.length + failed.length === 0) {
    const none = ticket.wants === "revise" && ticket.revisions === 0;
    const said = none
      ? ["The pull request has no new comment from someone with write access, and no new failure."]
      : [];
    const patch = { pullRequest: { ...pullRequest, read: status?.activity }, remarks: union(remarks, skipped, said) };
    return { outcome: "nothing", patch };
  }

  const prompts = readPrompts(checkout.dir);
  const values = threads.map((thread) => valuesOf(thread, task.handled));
  const textOf = (checks: object[]): Promise<string> =>
    maskIn(checkout.dir, prompts("feedback", { threads: values, checks }));
  const parts = [
    ...(threads.length > 0 ? [`address ${counted(threads.length, "review comment")}`] : []),
    ...(failed.length > 0 ? [`fix ${counted(failed.length, "failed check")}`] : []),
  ];
  const title = titleLike(plan.steps, parts.join(" and "));
  const revision: Extension = {
    steps: [{ title, details: await textOf(await logsOf(failed)), revises: true, optional: true }],
    // A failed check changes no requirement, so the tester is not asked about it.
    revision: threads.length > 0 ? await textOf([]) : undefined,
    // The failures come last, since a round for CI is known by the last id.
    handles: [
      ...threads.flatMap(({ comments }) => comments.map(({ id }) => id)),
      ...failed.map((check) => checkKey(head, check)),
    ],
  };
  return { outcome: failed.length > 0 ? "checks" : "comments", patch: { revision, remarks: union(remarks, skipped) } };
}
