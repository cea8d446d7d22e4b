import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "@temporalio/client";
import { answerRun, type FleetCommand, indexOf, startRun } from "../fleet/commands.ts";
import { connect, hasWorker } from "../fleet/connection.ts";
import { readRepositories } from "../fleet/repositories.ts";
import { withSdk } from "../fleet/sdk.ts";
import { hasEnded, isAtRest, Reader, type Row, type Status } from "../fleet/status.ts";
import { describeRow, describeStatus, describeWhole } from "../fleet/table.ts";
import { requireGoal } from "../loop/goal.ts";
import { readPlanFile } from "../loop/plan/read/file.ts";
import { describeUnattended } from "../session/budget.ts";
import { requireName } from "../tickets/names.ts";
import { checksOf, EXIT_CODES, limitsOf, type Options } from "./options.ts";
import { forTerminal } from "./output.ts";
import { goalOf } from "./run.ts";
import { requireUser } from "./user.ts";

export interface RunOptions extends Options {
  name: string;
  repos: string;
  first?: number;
  pr?: boolean;
}

type About = Options & { repo?: string };

const FOLLOW_MS = 1000;

const NO_WORKER = "No worker is running, so this waits. Start one with `loopcraft fleet worker`.";

const say = (text: string): void => console.log(forTerminal(text));

const asJson = (rows: Row[]): string => JSON.stringify(rows.map(({ waits: _, ...row }) => row));

export async function worker({ jobs }: { jobs: number }): Promise<void> {
  await (await withSdk(() => import("../fleet/worker/worker.ts"))).runWorker(jobs, say);
}

/** Prints each change, until every repository waits or has ended. */
async function follow(client: Client, reader: Reader, json: boolean | undefined): Promise<Status> {
  let before: Row[] = [];
  let hadWorker = true;
  for (; ; await sleep(FOLLOW_MS)) {
    const [status, has] = await Promise.all([reader.read(), hasWorker(client)]);
    const { rows } = status;
    const changed = rows.filter((row, index) => before[index] && describeRow(row) !== describeRow(before[index]));
    if (json && asJson(rows) !== asJson(before)) console.log(asJson(rows));
    for (const row of changed) if (!json && row.phase !== "held") say(describeRow(row));
    if (rows.every(isAtRest)) return status;
    if (hadWorker && !has) console.error(NO_WORKER);
    before = rows;
    hadWorker = has;
  }
}

function exitCodeOf({ rows }: Status): number {
  if (rows.some(({ phase }) => phase === "failed")) return 1;
  return rows.every((row) => row.phase === "done" && hasEnded(row) && row.steps.skipped === 0) ? 0 : EXIT_CODES.waiting;
}

export async function run(words: string[], options: RunOptions): Promise<void> {
  const { first, json, model, yes = false, pr = false } = options;
  await requireUser(options.dir);
  const name = requireName(options.name);
  const repositories = readRepositories(options.repos);
  const plan = options.plan === undefined ? undefined : readPlanFile(options.plan);
  const checks = checksOf(options);
  const goal = await goalOf(words, options, plan);
  requireGoal(goal);
  const { client } = await connect();
  const order = { goal, plan, checks, model, yes, pr };
  const limits = limitsOf(options);
  const isNew = await startRun(client, { name, repositories, first, order, limits });
  const again = `The run ${name} was started before, and keeps its options.`;
  if (!json) say(`${isNew ? `The run ${name} has begun.` : again} Ctrl-C only stops following it.`);
  const ownLimit = isNew && describeUnattended("A repository with no budget of its own", limits ?? {});
  if (ownLimit && !json) say(`${ownLimit} --max-cost limits the whole run.`);
  process.on("SIGINT", () => {
    console.error(
      `\nThe run goes on. See \`loopcraft fleet status ${name}\`, or end it with \`loopcraft fleet stop ${name}\`.`,
    );
    process.exit(130);
  });
  const status = await follow(client, await Reader.of(client, name), json);
  if (!json) say(`\n${describeStatus(name, status)}`);
  process.exitCode = exitCodeOf(status);
}

export async function status(name: string, { repo, json }: About): Promise<void> {
  const { client } = await connect();
  const reader = await Reader.of(client, name);
  const index = repo === undefined ? undefined : indexOf(reader.run, repo);
  const now = await reader.read();
  const rows = now.rows.filter((_, each) => (index ?? each) === each);
  if (json) return console.log(asJson(rows));
  say(index === undefined ? describeStatus(name, now) : rows.map(describeWhole).join());
  if (!rows.every(isAtRest) && !(await hasWorker(client))) say(NO_WORKER);
}

export async function answer(name: string, command: FleetCommand, options: About): Promise<void> {
  await requireUser(options.dir);
  const { client } = await connect();
  const reader = await Reader.of(client, name);
  const index = options.repo === undefined ? undefined : indexOf(reader.run, options.repo);
  const limits = command.type === "approve" && { limits: limitsOf(options) };
  say(await answerRun(client, reader, { ...command, ...limits, index }));
  if (!(await hasWorker(client))) say(NO_WORKER);
}
