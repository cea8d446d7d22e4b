import { z } from "zod";
import { type Forge, type Issue, withoutAnswer } from "./forge.ts";
import { allPages, askEach, type Gh, literal, nodesOf, PAGE_INFO, pageOf } from "./gh.ts";

const ISSUE = "number url title body state author { login }";
const Found = z.object({
  number: z.number(),
  url: z.string(),
  title: z.string(),
  body: z.string(),
  state: z.string(),
  author: z.object({ login: z.string() }).nullable(),
});
type Found = z.output<typeof Found>;

async function numbered(gh: Gh, numbers: number[]): Promise<Found[]> {
  const found = await askEach(gh, numbers, (number) => `issue(number: ${number}) { ${ISSUE} }`, Found);
  return [...found.values()].flatMap((issue) => (issue?.state === "OPEN" ? issue : []));
}

const labelled = (gh: Gh, label: string): Promise<Found[]> =>
  allPages(async (paging) => {
    const which = `labels: [${literal(label)}], states: [OPEN], orderBy: { field: CREATED_AT, direction: ASC }`;
    const fields = `issues(${paging}, ${which}) { ${PAGE_INFO} nodes { ${ISSUE} } }`;
    return (await gh.query(fields, z.object({ issues: pageOf(Found) }))).issues;
  });

const Rights = z.object({ edges: nodesOf(z.object({ permission: z.string() })) });

/** GitHub tells this only to a user who has write access too. For any other user, nobody counts as a writer. */
async function writersAmong(gh: Gh, logins: string[]): Promise<string[]> {
  const fieldOf = (login: string): string =>
    `collaborators(login: ${literal(login)}, first: 1) { edges { permission } }`;
  const rights = await askEach(gh, logins, fieldOf, Rights).catch(withoutAnswer);
  return logins.filter((login) =>
    ["WRITE", "MAINTAIN", "ADMIN"].includes(rights?.get(login)?.edges[0]?.permission ?? ""),
  );
}

const Blockers = z.object({
  blockedBy: z.object({ nodes: nodesOf(Found.pick({ number: true, url: true, state: true })) }),
});

const repositoryOf = ({ url }: { url: string }): string => url.replace(/\d+$/, "");

export async function readIssues(gh: Gh, which: Parameters<Forge["issues"]>[0]): Promise<Issue[]> {
  const found = "label" in which ? await labelled(gh, which.label) : await numbered(gh, which.numbers);
  const writers = await writersAmong(
    gh,
    found.flatMap(({ author }) => author?.login ?? []),
  );
  // An older GitHub Enterprise has no `blockedBy`, so that has a query of its own.
  const blockersOf = ({ number }: Found): string =>
    `issue(number: ${number}) { blockedBy(first: 50) { nodes { number url state } } }`;
  const blockers = await askEach(gh, found, blockersOf, Blockers).catch(withoutAnswer);
  return found.map((issue) => {
    const blockedBy = (blockers?.get(issue)?.blockedBy.nodes ?? [])
      .filter((each) => repositoryOf(each) === repositoryOf(issue))
      .map(({ number, state }) => ({ number, isOpen: state === "OPEN" }));
    return { ...issue, isByWriter: writers.includes(issue.author?.login ?? ""), blockedBy };
  });
}
