// The real workflows, with an activity that stands in for the loop.
import { Context } from "@temporalio/activity";
import { Client, Connection } from "@temporalio/client";
import { bundleWorkflowCode, DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import { type Activities, inPhase, type Job } from "../../src/fleet/protocol.ts";
import { Reader } from "../../src/fleet/status.ts";
import { Slots } from "../../src/fleet/worker/slots.ts";
import { workerOptions } from "../../src/fleet/worker/worker.ts";
import { until } from "../rig/world.ts";
import { startTemporal } from "./temporal.ts";

Runtime.install({ logger: new DefaultLogger("ERROR") });

export const finished = ({ kept }: Job, more = {}) =>
  inPhase(kept, "done", { steps: { pushed: 1, skipped: 0, all: 1 }, spent: { actions: 5, costUsd: 0.5 }, ...more });

export async function untilCancelled({ kept }: Job, heartbeatMs = 500) {
  const activity = Context.current();
  const beating = setInterval(() => activity.heartbeat(inPhase(kept, "executing")), heartbeatMs);
  await activity.cancelled.catch(() => clearInterval(beating));
  return inPhase(kept, "queued");
}

export async function follow(client: Client, name: string) {
  const reader = await Reader.of(client, name);
  const reach = (phases: string) =>
    until(phases, async () => (await reader.read()).rows.map(({ phase }) => phase).join(" ") === phases);
  return { reader, reach };
}

export const runOf = (name: string, count: number) => ({
  name,
  order: { goal: "Build a calculator", yes: true, pr: false },
  repositories: Array.from({ length: count }, (_, index) => `https://example.com/team/app-${index}.git`),
});

let bundle: ReturnType<typeof bundleWorkflowCode>;

/** A worker's options, with the workflows bundled once for all of a file's tests. That takes some seconds. */
export async function bundledOptions(activities: Activities, jobs: number, check = async () => {}) {
  const { workflowsPath, ...options } = workerOptions(activities, new Slots(jobs, check, () => {}));
  bundle ??= bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger("ERROR") });
  return { ...options, workflowBundle: await bundle };
}

export async function withStandIn<T>(
  advance: Activities["advance"],
  jobs: number,
  work: (client: Client, temporal: Awaited<ReturnType<typeof startTemporal>>) => Promise<T>,
  settings: string[] = [],
) {
  const temporal = await startTemporal(settings.map((setting) => `--dynamic-config-value=${setting}`));
  const native = await NativeConnection.connect(temporal);
  const connection = await Connection.connect(temporal);
  try {
    const options = { ...(await bundledOptions({ advance }, jobs)), connection: native, identity: "worker" };
    return await (await Worker.create(options)).runUntil(work(new Client({ connection, identity: "user" }), temporal));
  } finally {
    await Promise.all([native.close(), connection.close()]).finally(temporal.close);
  }
}
