// `npx bun tests/fleet/record.ts FOLDER`, after a build, records a run that takes each way through the workflows.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ApplicationFailure, Context } from "@temporalio/activity";
import { answerRun, startRun } from "../../src/fleet/commands.ts";
import { inPhase, type Job } from "../../src/fleet/protocol.ts";
import { Reader } from "../../src/fleet/status.ts";
import { until } from "../rig/world.ts";
import { finished, runOf, withStandIn } from "./stand-in.ts";

const calls: Record<number, number> = {};
const failure = (nonRetryable: boolean) =>
  Object.assign(ApplicationFailure.create({ message: "It failed.", nonRetryable }), { stack: "" });

async function advance(job: Job) {
  const { index, kept } = job;
  calls[index] = (calls[index] ?? 0) + 1;
  if (calls[index] > 1) return finished(job);
  if (index === 0) return inPhase(kept, "awaiting_approval");
  if (index === 1) return inPhase(kept, "paused", { code: "blocked" });
  if (index === 2)
    return finished(job, { flags: [{ step: 1, rule: "test-weakened", message: "A test was changed." }] });
  if (index === 3 || index === 4) throw failure(index === 3);
  // The first of these is lost, and the second runs until it is stopped.
  const activity = Context.current();
  const beating = setInterval(() => activity.heartbeat(inPhase(kept, "executing")), index === 5 ? 25_000 : 500);
  await activity.cancelled.catch(() => clearInterval(beating));
  return inPhase(kept, "queued");
}

await withStandIn(advance, 10, async (client, temporal) => {
  await startRun(client, { ...runOf("recorded", 7), first: 1, limits: { maxCostUsd: 0.4 } });
  const reader = await Reader.of(client, "recorded");
  const reach = (phases: string) =>
    until(phases, async () => (await reader.read()).rows.map(({ phase }) => phase).join(" ") === phases);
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
  mkdirSync(process.argv[2], { recursive: true });
  for (const number of [0, 1, 2, 3, 4, 5, 6, 7]) {
    const id = `loopcraft/recorded${number ? `/${number}` : ""}`;
    await client.workflow.getHandle(id).result();
    const history = JSON.parse(temporal.cli("workflow", "show", `--workflow-id=${id}`, "--output=json").stdout);
    writeFileSync(join(process.argv[2], `${number}.json`), `${JSON.stringify({ workflowId: id, history })}\n`);
  }
});
