// `check --run`: the project's checks, run in a fresh copy with no model.

import { randomUUID } from "node:crypto";
import { Problem } from "../base/problem.ts";
import { counted, some } from "../base/text.ts";
import { isReadable, testsRun, toEarlierResult } from "../checks/failures.ts";
import { gatherChecks } from "../checks/find.ts";
import { type CheckRun, runCheck } from "../checks/run.ts";
import { type Config, readConfig } from "../config/config.ts";
import type { Remark } from "../functions/load/check.ts";
import { whileConfinedTo } from "../git/filters.ts";
import { type Repository, requireGit } from "../git/repository.ts";
import { snapshot } from "../git/snapshot.ts";
import { exec } from "../sandbox/current.ts";
import { requireSandbox } from "../sandbox/probe.ts";
import { countTestFiles, protectionsOf } from "../verify/protections.ts";
import { describeUnusable } from "../verify/run-checks.ts";
import { mask } from "../verify/secrets.ts";
import type { Contents } from "../workspace/copy.ts";
import { Workspace } from "../workspace/workspace.ts";

const ok = (message: string): Remark => ({ level: "ok", message });
const warning = (message: string): Remark => ({ level: "warning", message });

const countRun = (run: CheckRun): number => testsRun(toEarlierResult(run));

function remarksOnRun(run: CheckRun): Remark[] {
  if (!isReadable(run)) return [warning(describeUnusable(run))];
  const { check, tests, lint = [], incomplete } = run;
  if (!tests && check.kind === "test")
    return [warning(`${check.command}: only its exit code can be read, so a test that stops running is not noticed.`)];
  const failing = (tests ?? []).filter(({ status }) => status === "failed");
  const names = failing.map(({ file, name }) => [file, name].filter(Boolean).join(" "));
  const faults = [
    failing.length > 0 && `Failing already: ${some(names)}. A loop's last step has to make every test pass.`,
    lint.length > 0 && `It reports ${counted(lint.length, "error")} already. Only new ones count.`,
    incomplete && `It has not passed: ${incomplete}.`,
  ];
  const summary = tests ? `${counted(countRun(run), "test")} ran` : "it ran";
  return [ok(`${check.command}: ${summary}`), ...faults.flatMap((fault) => (fault ? warning(fault) : []))];
}

async function runInCopy(workspace: Workspace, config: Config, tree: string, signal: AbortSignal): Promise<CheckRun[]> {
  const checks = await gatherChecks(workspace.dir, config);
  const timeoutMs = config.checkTimeoutSeconds * 1000;
  const copy = workspace.copyFor(config);
  const runAll = async (dir: string, { env }: Contents): Promise<CheckRun[]> => {
    const runs: CheckRun[] = [];
    for (const check of checks) runs.push(await runCheck(check, { dir, env, exec, timeoutMs, signal }));
    return runs;
  };
  return copy.use(tree, runAll, signal).finally(() => copy.remove());
}

async function tryIn(repository: Repository, signal: AbortSignal): Promise<Remark[]> {
  const config = readConfig(repository.dir);
  const sandbox = await requireSandbox(config.sandbox);
  const workspace = new Workspace(repository, randomUUID());
  // The workspace's own sandbox would write to the record of a loop that may be running here.
  const remarks = await whileConfinedTo(repository, repository.root, config.sandbox, async () => {
    const { tree } = await snapshot(repository);
    const runs = await runInCopy(workspace, config, tree, signal);
    const protections = protectionsOf(await countTestFiles(repository, tree), config);
    const noTest: Remark = {
      level: "error",
      message: 'No test ran that LoopCraft could read, so little would stand behind a loop\'s "done".',
    };
    return [
      ...(runs.some((run) => countRun(run) > 0) ? [] : [noTest]),
      ...runs.flatMap(remarksOnRun),
      ...protections.map(({ applies, message }) => (applies ? ok(message) : warning(message))),
      ok(sandbox),
    ];
  });
  return Promise.all(remarks.map(async (each) => ({ ...each, message: await mask(each.message, workspace) })));
}

/** Uses the files as they are now, with uncommitted work. The copy is removed afterwards, also after Ctrl-C. */
export async function tryChecks(dir: string): Promise<Remark[]> {
  const repository = await requireGit(dir);
  if (!repository) throw new Problem("This folder is not a git repository. Run `git init` first.");
  const stop = new AbortController();
  process.once("SIGINT", () => stop.abort(new Problem("The checks were interrupted.")));
  return tryIn(repository, stop.signal);
}
