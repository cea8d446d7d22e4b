import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { cut } from "../base/excerpt.ts";
import { union } from "../base/lists.ts";
import { lines } from "../base/text.ts";
import { type Failures, withoutAnswer } from "./forge.ts";
import { allPages, type Gh, literal, PAGE_INFO, pageOf } from "./gh.ts";
import { FAILED, pullRequestAt } from "./github-pull-requests.ts";

const LOG_CHARACTERS = 12_000;

/** GitHub Actions writes this where a step has failed. What follows is the job's clean-up. */
const ERROR_MARK = "##[error]";

interface Check {
  name: string;
  result: string | null;
  startedAt: string;
  /** What the check says about itself. */
  summary: string;
  /** The id of a job of GitHub Actions, whose log can be read. */
  job?: number;
}

const CHECK = `... on CheckRun {
  name conclusion startedAt databaseId title summary text checkSuite { workflowRun { workflow { name } } }
} ... on StatusContext { context state createdAt description }`;

const optional = z.string().nullable();

const CheckRun = z
  .object({
    name: z.string(),
    conclusion: optional,
    startedAt: optional,
    databaseId: z.number().nullable(),
    title: optional,
    summary: optional,
    text: optional,
    checkSuite: z.object({ workflowRun: z.object({ workflow: z.object({ name: z.string() }) }).nullable() }),
  })
  .transform(
    ({ checkSuite: { workflowRun }, ...run }): Check => ({
      name: workflowRun ? `${workflowRun.workflow.name} / ${run.name}` : run.name,
      result: run.conclusion,
      // A run that has not started is the newest.
      startedAt: run.startedAt ?? "9999",
      summary: lines(run.title ?? "", run.summary ?? "", run.text ?? ""),
      job: (workflowRun && run.databaseId) ?? undefined,
    }),
  );

const StatusContext = z
  .object({ context: z.string(), state: z.string(), createdAt: z.string(), description: optional })
  .transform(
    ({ context, state, createdAt, description }): Check => ({
      name: context,
      result: state,
      startedAt: createdAt,
      summary: description ?? "",
    }),
  );

const Commit = z.object({
  statusCheckRollup: z.object({ contexts: pageOf(z.union([CheckRun, StatusContext])) }).nullable(),
});

/** If a check was run again, only its last run counts. */
async function failedOn(gh: Gh, commit: string): Promise<Check[]> {
  const all = await allPages(async (paging) => {
    const rollup = `statusCheckRollup { contexts(${paging}) { ${PAGE_INFO} nodes { ${CHECK} } } }`;
    const fields = `object(oid: ${literal(commit)}) { ... on Commit { ${rollup} } }`;
    return (await gh.query(fields, z.object({ object: Commit.nullable() }))).object?.statusCheckRollup?.contexts;
  });
  const inOrder = all.toSorted((a, b) => a.startedAt.localeCompare(b.startedAt));
  const latest = new Map(inOrder.map((check) => [check.name, check]));
  return [...latest.values()].filter(({ result }) => FAILED.includes(result ?? ""));
}

/** The text that leads up to a log's last error. A log of any size takes little memory. */
async function excerptOf(log: AsyncIterable<string>): Promise<string> {
  let tail = "";
  let upToError = "";
  for await (const piece of log) {
    tail = tail.slice(-2 * LOG_CHARACTERS) + piece;
    const at = tail.indexOf(ERROR_MARK, tail.length - piece.length - 1000);
    if (at >= 0) upToError = tail.slice(0, tail.indexOf("\n", tail.lastIndexOf(ERROR_MARK)) >>> 0);
  }
  const text = stripVTControlCharacters((upToError || tail).slice(-2 * LOG_CHARACTERS));
  return text.replace(/^\uFEFF?\d{4}-\S+Z /gm, "").slice(-LOG_CHARACTERS);
}

async function logOf(gh: Gh, { job, summary }: Check): Promise<string> {
  const read = (...flags: string[]): Promise<string | undefined> =>
    excerptOf(gh.stream(`actions/jobs/${job}/logs`, flags)).catch(withoutAnswer);
  // A new gh prints a log with colours only with this flag, and an old one refuses the flag. A log may have expired.
  const log = job ? ((await read("--allow-escape-sequences")) ?? (await read())) : undefined;
  return log || cut(summary, LOG_CHARACTERS);
}

const Ends = z.object({
  headRefOid: z.string(),
  baseRefOid: z.string(),
  baseRef: z.object({ target: z.object({ oid: z.string() }) }).nullable(),
});

export async function readFailures(gh: Gh, url: string): Promise<Failures> {
  const fields = `${pullRequestAt(url)} { headRefOid baseRefOid baseRef { target { oid } } }`;
  const { pullRequest } = await gh.query(fields, z.object({ pullRequest: Ends }));
  const { headRefOid: head, baseRefOid, baseRef } = pullRequest;
  const failed = await failedOn(gh, head);
  // The base as it was when the checks ran, and as it is now.
  const bases = failed.length > 0 ? union([baseRefOid, baseRef?.target.oid ?? baseRefOid]) : [];
  const onBase: string[] = [];
  for (const commit of bases) onBase.push(...(await failedOn(gh, commit)).map(({ name }) => name));
  return {
    head,
    own: failed
      .filter(({ name }) => !onBase.includes(name))
      .map((check) => ({ name: check.name, readLog: () => logOf(gh, check) })),
    shared: failed.map(({ name }) => name).filter((name) => onBase.includes(name)),
  };
}
