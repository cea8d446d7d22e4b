// How a run grows with its repositories, on a stand-in activity; and what a second worker gives, with real loops.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import type { Client } from "@temporalio/client";
import { startRun } from "../src/fleet/commands.ts";
import { Reader } from "../src/fleet/status.ts";
import { finished, runOf, withStandIn } from "../tests/fleet/stand-in.ts";
import { startTemporal } from "../tests/fleet/temporal.ts";
import { GREEN } from "../tests/rig/calculator.ts";
import { startModel } from "../tests/rig/model.ts";
import { BINARY, hostConfig } from "../tests/rig/opencode.ts";
import { makeProject, makeWorld, writeAll } from "../tests/rig/world.ts";
import { answerSlowly } from "./slow-model.ts";

const CLI = resolve("dist/cli.js");

async function secondsOf(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return Math.round((performance.now() - began) / 100) / 10;
}

/** The most that any one of a run's histories had. */
async function largest(client: Client, id: string, first: string): Promise<Record<string, number>> {
  const most = { histories: 0, events: 0, megabytes: 0, openChildren: 0 };
  for (let runId: string | null | undefined = first; runId; most.histories++) {
    const handle = client.workflow.getHandle(id, runId);
    const { historyLength, historySize = 0 } = await handle.describe();
    const { events } = await handle.fetchHistory();
    let open = 0;
    for (const event of events ?? []) {
      if (event.startChildWorkflowExecutionInitiatedEventAttributes) open++;
      if (event.childWorkflowExecutionCompletedEventAttributes) open--;
      most.openChildren = Math.max(most.openChildren, open);
    }
    most.events = Math.max(most.events, historyLength);
    most.megabytes = Math.max(most.megabytes, historySize / 1e6);
    runId = events?.at(-1)?.workflowExecutionContinuedAsNewEventAttributes?.newExecutionRunId;
  }
  return most;
}

async function withStandIns(count: number): Promise<number> {
  return withStandIn(
    async (job) => finished(job),
    20,
    async (client) => {
      const handle = client.workflow.getHandle("loopcraft/many");
      const seconds = await secondsOf(() => startRun(client, runOf("many", count)).then(() => handle.result()));
      const reader = await Reader.of(client, "many");
      const status = await secondsOf(async () => {
        if ((await reader.read()).rows.some(({ steps }) => steps.pushed !== 1)) throw new Error("Some are not done.");
      });
      const first = (await handle.describe()).raw.workflowExecutionInfo?.firstRunId ?? "";
      console.log({ count, seconds, status, ...(await largest(client, handle.workflowId, first)) });
      return seconds;
    },
  );
}

async function withLoops(workers: number): Promise<number> {
  const world = makeWorld();
  const model = await startModel(answerSlowly);
  const temporal = await startTemporal();
  const env = { ...world.env, PATH: dirname(BINARY) + delimiter + world.env.PATH, TEMPORAL_ADDRESS: temporal.address };
  const urls = [1, 2, 3, 4].map((number) => join(world.root, `${number}.git`));
  for (const url of urls) makeProject(world, GREEN).git("clone", "-q", "--bare", ".", url);
  writeAll(world.home, {
    ".config/opencode/opencode.json": JSON.stringify(hostConfig(model.url)),
    "repos.txt": urls.join("\n"),
  });
  const fleet = (disk: string, ...args: string[]): ReturnType<typeof spawn> =>
    spawn("node", [CLI, "fleet", ...args], {
      cwd: world.home,
      env: { ...env, XDG_DATA_HOME: join(world.root, disk) },
      stdio: "ignore",
    });
  const running = Array.from({ length: workers }, (_, index) => fleet(`disk-${index}`, "worker", "--jobs=1"));
  const seconds = await secondsOf(async () => {
    const [code] = await once(fleet("user", "run", "Add it", "--name=minus", "--repos=repos.txt", "--yes"), "exit");
    if (code !== 0) throw new Error(spawnSync("node", [CLI, "fleet", "status", "minus"], { env }).stdout.toString());
  });
  await Promise.all(running.map((worker) => worker.kill() && once(worker, "exit")));
  for (const server of [model, temporal]) server.close();
  rmSync(world.root, { recursive: true, force: true, maxRetries: 3 });
  console.log({ workers, seconds });
  return seconds;
}

const few = await withStandIns(200);
const many = await withStandIns(2000);
console.log(`Ten times the repositories take ${(many / few).toFixed(1)} × the time.`);
const one = await withLoops(1);
const two = await withLoops(2);
console.log(`Two workers take ${(two / one).toFixed(2)} × the time of one.`);
process.exit(0);
