import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "@temporalio/client";
import { describe, expect, test, vi } from "vitest";
import { answerRun, startRun } from "../../src/fleet/commands.ts";
import { grantShare, SHARE_EXPIRES_MS, sumOf } from "../../src/fleet/ledger.ts";
import { type FleetRun, inPhase, type Job } from "../../src/fleet/protocol.ts";
import { Lease } from "../../src/fleet/worker/lease.ts";
import { RunLink } from "../../src/fleet/worker/run-link.ts";
import { actionsSpent, addAction, addSpent, addUsage, costSpent, NOTHING_SPENT } from "../../src/session/budget.ts";
import { until } from "../rig/world.ts";
import { follow, runOf, withStandIn } from "./stand-in.ts";
import { hasTemporal } from "./temporal.ts";

const CALL_USD = 0.125;

/** A worker's real lease and link to the run. In the place of the loop, calls are made as its guards would allow. */
async function spend(job: Job, client: Client, calls: number, started: () => Promise<unknown>) {
  const lease = new Lease(job, { client, secrets: [], say() {} });
  try {
    const run = await lease.withRetries(() => RunLink.open(lease));
    let spent = { ...NOTHING_SPENT, ...lease.kept.standing.spent };
    await started();
    while (spent.actions < calls) {
      const { limits, others } = run.forLoop;
      const isOut = !limits || [actionsSpent, costSpent].some((is) => is(addSpent(spent, others), limits as never));
      if (isOut && !(await run.awaitShare())) return inPhase(lease.kept, "paused", { code: "budget" });
      spent = addUsage(addAction(spent), { tokens: 1, costUsd: CALL_USD });
      lease.kept = inPhase(lease.kept, "executing", { spent });
      await Promise.all([sleep(50, undefined, { signal: lease.signal }), run.refresh().catch(() => {})]);
    }
    return inPhase(lease.kept, "done");
  } finally {
    lease.end();
  }
}

describe.skipIf(!hasTemporal)("a run's budget", () => {
  test("holds with 100 loops at once, is used to its end, and costs each visit one query", async () => {
    let worker: Client;
    let running = 0;
    const allRun = () => ++running && until("all 100 run", () => running >= 100);
    await withStandIn(
      (job) => spend(job, worker, 12, allRun),
      100,
      async (client) => {
        worker = client;
        const queries = vi.spyOn(client.workflowService, "queryWorkflow");
        await startRun(client, { ...runOf("many", 100), limits: { maxCostUsd: 60 } });
        const { reader } = await follow(client, "many");
        const rest = () =>
          until("all wait or are done", async () => {
            await sleep(1000);
            const { rows } = await reader.read();
            return rows.every(({ phase }) => ["paused", "done"].includes(phase)) && rows;
          });
        const total = async () => sumOf((await rest()).map(({ spent }) => spent));
        expect((await total()).costUsd).toBe(60);
        // A refused query is sent again.
        expect(queries.mock.calls.length).toBeLessThan(200);

        await answerRun(client, reader, { type: "approve", limits: { maxCostUsd: 1000, maxActions: 1199 } });
        await until("they go on", async () => (await total()).actions > 1100);
        const waiting = (await rest()).filter(({ phase }) => phase === "paused");
        expect([(await total()).actions, waiting.length]).toEqual([1199, 1]);
      },
    );
  });
});

test("the share of a worker that is gone returns to the budget", () => {
  const run = { limits: { maxCostUsd: 1 }, spent: {}, open: {}, stopped: [] } as unknown as FleetRun;
  const spent = { actions: 0, costUsd: 0 };
  expect(grantShare(run, { index: 0, spent }, 0).size?.costUsd).toBe(1);
  expect(grantShare(run, { index: 1, spent }, 1000)).toMatchObject({ size: undefined, budget: "shared out" });
  expect(grantShare(run, { index: 1, spent }, SHARE_EXPIRES_MS).size?.costUsd).toBe(1);
});
