// `npx bun tests/fleet/record.ts FOLDER`, after a build, records runs that take each way through the workflows.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ApplicationFailure } from "@temporalio/activity";
import type { Client } from "@temporalio/client";
import { answerRun, startRun } from "../../src/fleet/commands.ts";
import { inPhase, type Job, QUEUED } from "../../src/fleet/protocol.ts";
import { until } from "../rig/world.ts";
import { finished, follow, runOf, untilCancelled, withStandIn } from "./stand-in.ts";

const calls: Record<number, number> = {};
const failure = (nonRetryable: boolean) =>
  Object.assign(ApplicationFailure.create({ message: "It failed.", nonRetryable }), { stack: "" });

async function advance(job: Job) {
  const { index, kept } = job;
  if (job.name !== "recorded" && index > 0) return inPhase(kept, "paused", { code: "blocked" });
  if (job.name === "closed") return untilCancelled(job);
  calls[index] = (calls[index] ?? 0) + 1;
  if (calls[index] > 1) return finished(job);
  if (index === 0) return inPhase(kept, "awaiting_approval");
  if (index === 1) return inPhase(kept, "paused", { code: "blocked" });
  if (index === 2)
    return finished(job, { flags: [{ step: 1, rule: "test-weakened", message: "A test was changed." }] });
  if (index === 3 || index === 4) throw failure(index === 3);
  // The first of these is lost, and the second runs until it is stopped.
  return untilCancelled(job, index === 5 ? 25_000 : 500);
}

async function answerEachWait(client: Client) {
  await startRun(client, { ...runOf("recorded", 7), first: 1, limits: { maxCostUsd: 0.4 } });
  const { reader, reach } = await follow(client, "recorded");
  await reach("awaiting_approval held held held held held held");
  await answerRun(client, reader, { type: "approve" });
  await reach("done held held held held held held");
  await answerRun(client, reader, { type: "approve", limits: { maxCostUsd: 10 } });
  await reach("done paused done failed done done executing");
  await answerRun(client, reader, { type: "hint", index: 1, text: "Do not round." });
  await answerRun(client, reader, { type: "approve", index: 2 });
  await reach("done done done failed done done executing");
  await answerRun(client, reader, { type: "stop" });
  await client.workflow.getHandle("loopcraft/recorded").result();
}

async function closeInTemporal(client: Client) {
  await startRun(client, runOf("closed", 4));
  const { reader, reach } = await follow(client, "closed");
  await reach("executing paused paused paused");
  await client.workflow.getHandle("loopcraft/closed/1").cancel();
  await client.workflow.getHandle("loopcraft/closed/2").cancel();
  await client.workflow.getHandle("loopcraft/closed/3").terminate();
  await reach("stopped stopped stopped paused");
  await answerRun(client, reader, { type: "approve", index: 3, limits: { maxActions: 100 } });
  await client.workflow.getHandle("loopcraft/closed").signal("news", { index: 3, ask: "first" });
  await until("it waits again", async () => (await reader.read()).rows[3].waits === 2);
  await client.workflow.getHandle("loopcraft/closed").terminate();
}

/** A run as it is after a new history, with one repository that waits and one whose workflow is gone. */
async function inheritRepositories(client: Client) {
  const { name, order, repositories } = runOf("inherited", 2);
  const start = (type: string, workflowId: string, input: object) =>
    client.workflow.start(type, { workflowId, taskQueue: "loopcraft", args: [input] });
  const job = { name, index: 1, url: repositories[1], kept: { standing: QUEUED }, waits: 0 };
  const waiting = await start("loopcraftRepository", "loopcraft/inherited/2", job);
  const ledger = { allowed: 2, started: 2, open: { 0: "waits", 1: "waits" }, stopped: [], spent: {}, hints: [] };
  const input = { name, order, repositories, ...ledger, isStopped: false, timing: { pollMs: 500 } };
  const run = await start("loopcraftRun", "loopcraft/inherited", input);
  await until("the run has pinged it", async () =>
    (await waiting.fetchHistory()).events.some((event) => event.workflowExecutionSignaledEventAttributes),
  );
  await waiting.terminate();
  await run.result();
}

await withStandIn(advance, 10, async (client, temporal) => {
  await inheritRepositories(client);
  await closeInTemporal(client);
  await answerEachWait(client);
  mkdirSync(process.argv[2], { recursive: true });
  for await (const { workflowId } of client.workflow.list()) {
    const history = JSON.parse(temporal.cli("workflow", "show", `--workflow-id=${workflowId}`, "--output=json").stdout);
    const file = `${workflowId.split("/").slice(1, 3).join("-")}.json`;
    writeFileSync(join(process.argv[2], file), `${JSON.stringify({ workflowId, history })}\n`);
  }
});
