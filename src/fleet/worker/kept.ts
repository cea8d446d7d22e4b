import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Context } from "@temporalio/activity";
import { dataHome } from "../../base/paths.ts";
import { type Job, type RepositoryMemo, repositoryId } from "../protocol.ts";
import { ignoreNotFound } from "../status.ts";
import type { WorkerContext } from "./lease.ts";

// Work that Temporal cannot store stays in a folder on the worker. Any worker may do that work again, so the worker
// that has the files asks Temporal whether they are still needed.

const home = (): string => dataHome("kept", "fleet");

/** The run's name, the repository's number, and Temporal's id of the execution, since a name can be used again. */
const FILE_NAME = /^(.+)-(\d+)-([\da-f-]{36})-\w+\.bundle/;

/** Where the running activity keeps a bundle that ends in `commit`. */
export function bundlePath({ name, index }: Job, commit: string): string {
  const runId = Context.current().info.workflowExecution?.runId;
  mkdirSync(home(), { recursive: true, mode: 0o700 });
  return join(home(), `${name}-${index + 1}-${runId}-${commit.slice(0, 7)}.bundle`);
}

/** With `abandoned`, the file may be the only copy of its work, and no worker is known to do that work again. */
async function fateOf({ client }: WorkerContext, file: string): Promise<"pushed" | "open" | "abandoned"> {
  const [, name, number, runId] = FILE_NAME.exec(file) ?? [];
  if (!name) return "abandoned";
  const handle = client.workflow.getHandle(repositoryId(name, Number(number) - 1), runId);
  const found = await handle.describe().catch(ignoreNotFound);
  const { standing }: Partial<RepositoryMemo> = found?.memo ?? {};
  if (standing?.phase === "done" && standing.steps.skipped === 0) return "pushed";
  return found?.status.name === "RUNNING" ? "open" : "abandoned";
}

/** Removes the files of repositories whose steps are all pushed. Names each abandoned file, unless it is in `named`. */
export async function sweepKept(worker: WorkerContext, named: Set<string>): Promise<void> {
  for (const file of existsSync(home()) ? readdirSync(home()) : []) {
    if (named.has(file)) continue;
    const path = join(home(), file);
    const fate = await fateOf(worker, file);
    if (fate === "pushed") rmSync(path, { recursive: true, force: true });
    if (fate !== "abandoned") continue;
    named.add(file);
    worker.say(`${path} has work that may never have been pushed. Delete it when you no longer need it.`);
  }
}
