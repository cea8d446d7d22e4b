import { common, union, without } from "../base/lists.ts";
import { oneLine } from "../base/text.ts";
import type { Forge, Issue } from "../forge/forge.ts";
import type { Repository } from "../git/repository.ts";
import { currentBranch } from "../git/worktrees.ts";
import { checkedTogether, type TicketFile } from "./files.ts";
import { Forges } from "./remote.ts";
import { ticketNames } from "./store.ts";

// Tickets from the forge's issues. An issue's comments are never read.

const nameOf = (number: number | string): string => `issue-${number}`;

const DEPENDS_ON = /^[\s>*_-]*(?:depends on|blocked by|after)[\s:*_]*((?:#\d+(?:[\s,]|and)*)+)/gim;

function ticketOf({ number, url, title, body, isByWriter, blockedBy }: Issue, known: string[]): TicketFile {
  // The forge does not show a comment, so nobody who labelled the issue has read it.
  const text = body.replace(/<!--[\s\S]*?(-->|$)/g, "").replaceAll("\r\n", "\n");
  const named = [...text.matchAll(DEPENDS_ON)].flatMap(([, list = ""]) => list.match(/\d+/g) ?? []).map(nameOf);
  const blockers = blockedBy.flatMap((each) =>
    each.isOpen || known.includes(nameOf(each.number)) ? nameOf(each.number) : [],
  );
  const after = union(blockers, common(named, known));
  const name = nameOf(number);
  const goal = `# ${oneLine(title, 300)}\n\n${text.trim()}`.trim();
  return { name, file: url, after, order: { name, goal, after, issue: { number, url, isByWriter } } };
}

export async function ticketsFromIssues(
  checkout: Repository,
  which: Parameters<Forge["issues"]>[0],
): Promise<TicketFile[]> {
  const forge = await new Forges(checkout).of({ base: await currentBranch(checkout.dir) });
  await forge.requireLogin();
  const issues = await forge.issues(which);
  const numbers = issues.map(({ number }) => number);
  const known = [...ticketNames(checkout), ...numbers.map(nameOf)];
  const missing = without(union("numbers" in which ? which.numbers : []), numbers).map((number) => ({
    name: nameOf(number),
    file: `#${number}`,
    after: [],
    problem: `The repository has no open issue #${number}.`,
  }));
  return checkedTogether([...issues.map((issue) => ticketOf(issue, known)), ...missing], known);
}
