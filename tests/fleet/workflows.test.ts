import { ApplicationFailure } from "@temporalio/activity";
import { NativeConnection, Worker } from "@temporalio/worker";
import { describe, expect, test } from "vitest";
import { answerRun, startRun } from "../../src/fleet/commands.ts";
import { inPhase } from "../../src/fleet/protocol.ts";
import { Reader } from "../../src/fleet/status.ts";
import { until } from "../rig/world.ts";
import { bundledOptions, finished, follow, runOf, untilCancelled, withStandIn } from "./stand-in.ts";
import { hasTemporal } from "./temporal.ts";

const phases = async (reader: Reader) => (await reader.read()).rows.map(({ phase }) => phase).join(" ");

const paused = async ({ kept }) => inPhase(kept, "paused");

describe.skipIf(!hasTemporal)("a run's workflows", () => {
  test("an answer is for one wait, so that a second approval accepts nothing unseen", async () => {
    const advance = async (job) => inPhase(job.kept, job.answer ? "paused" : "awaiting_approval");
    await withStandIn(advance, 1, async (client) => {
      await startRun(client, runOf("twice", 1));
      const reader = await Reader.of(client, "twice");
      const child = client.workflow.getHandle("loopcraft/twice/1");
      await until("the plan waits", async () => (await phases(reader)) === "awaiting_approval");
      await answerRun(client, reader, { type: "approve" });
      await until("it has paused", async () => (await phases(reader)) === "paused");
      await child.signal("answer", { type: "approve", waits: 1 });
      await answerRun(client, reader, { type: "stop" });
      await child.result();
      const { events } = await child.fetchHistory();
      expect(events.filter((event) => event.activityTaskScheduledEventAttributes)).toHaveLength(2);
    });
  });

  test("a held repository can be stopped, a trial's size is no limit, and hints have one", async () => {
    const taken = [];
    const advance = async (job) => taken.push(job.index) && finished(job);
    await withStandIn(advance, 1, async (client) => {
      await startRun(client, { ...runOf("held", 3), first: 1 });
      const reader = await Reader.of(client, "held");
      await until("the trial is over", async () => (await phases(reader)) === "done held held");
      const hint = { type: "hint", text: "word ".repeat(3999) } as const;
      for (let count = 0; count < 5; count++) await answerRun(client, reader, hint);
      await until("the run has them", async () => (await reader.read()).hinted > 90_000);
      await expect(answerRun(client, reader, hint)).rejects.toThrow("may have 100000 characters together");
      await answerRun(client, reader, { type: "stop", index: 1 });
      await answerRun(client, reader, { type: "approve" });
      await client.workflow.getHandle("loopcraft/held").result();
      expect([await phases(reader), taken]).toEqual(["done stopped done", [0, 2]]);

      await startRun(client, { ...runOf("small", 1), first: 5 });
      await client.workflow.getHandle("loopcraft/small").result();
      expect(await phases(await Reader.of(client, "small"))).toBe("done");
    });
  });

  test("a repository is tried nine times, and then has failed with the reason", async () => {
    let tries = 0;
    const advance = () => Promise.reject(new Error(`No route, ${++tries} times`));
    await withStandIn(advance, 1, async (client) => {
      await startRun(client, { ...runOf("away", 1), timing: { retryMs: 1 } });
      const reader = await Reader.of(client, "away");
      await until("it has failed", async () => (await phases(reader)) === "failed");
      expect((await reader.read()).rows[0].message).toBe("No route, 9 times");
    });
  });

  test("by default the tries are spread over ten minutes, and the reason is shown meanwhile", async () => {
    const advance = ({ kept }) => {
      const details = [inPhase(kept, "setting_up", { caveats: ["A long one. ".repeat(1000)] })];
      return Promise.reject(ApplicationFailure.create({ message: "No route", details }));
    };
    await withStandIn(advance, 1, async (client) => {
      await startRun(client, runOf("away", 1));
      const reader = await Reader.of(client, "away");
      const child = client.workflow.getHandle("loopcraft/away/1");
      const isRetried = async () => (await child.describe().catch(() => {}))?.raw.pendingActivities[0]?.attempt > 1;
      await until("Temporal has scheduled a retry", isRetried);
      await expect
        .poll(async () => (await reader.read()).rows[0])
        .toMatchObject({ phase: "queued", message: "No route" });
      const { events } = await child.fetchHistory();
      const policy = events.flatMap((event) => event.activityTaskScheduledEventAttributes?.retryPolicy ?? []).at(-1);
      const waits = Array.from({ length: policy.maximumAttempts - 1 }, (_, retry) =>
        Math.min(
          Number(policy.initialInterval.seconds) * policy.backoffCoefficient ** retry,
          Number(policy.maximumInterval.seconds),
        ),
      );
      expect(waits).toEqual([5, 10, 20, 40, 80, 160, 300]);
    });
  });

  test("a worker on which one repository after another fails takes no more, and the others do the list", async () => {
    let free = () => {};
    const isFree = new Promise<void>((resolve) => (free = resolve));
    const busy = (job) => isFree.then(() => finished(job));
    await withStandIn(busy, 1, async (client, temporal) => {
      let checks = 0;
      let visits = 0;
      const advance = () => Promise.reject(new Error(`No credentials, ${++visits} times`));
      const check = () => Promise.reject(new Error(`No disk, ${++checks} times`));
      const connection = await NativeConnection.connect(temporal);
      const broken = await Worker.create({ ...(await bundledOptions({ advance }, 1, check)), connection });
      await broken.runUntil(async () => {
        await startRun(client, { ...runOf("list", 12), timing: { retryMs: 100 } });
        await until("it has checked itself four times", () => checks >= 4).finally(free);
        await client.workflow.getHandle("loopcraft/list").result();
      });
      await connection.close();
      expect(visits).toBeLessThan(9);
      expect(await phases(await Reader.of(client, "list"))).toBe(Array(12).fill("done").join(" "));
    });
  });

  test("the run keeps each outcome over new histories, for when Temporal has dropped a repository's record", async () => {
    const pullRequest = "https://example.com/team/app-0/pull/7";
    const spent = { actions: 2, costUsd: 0.25 };
    const advance = async (job) => {
      if (job.index === 0) return finished(job, { pullRequest });
      return job.index === 1 ? untilCancelled(job) : inPhase(job.kept, "paused", { spent });
    };
    const work = async (client) => {
      await startRun(client, runOf("old", 4));
      const { reader, reach } = await follow(client, "old");
      const [run, ...children] = ["", "/1", "/2", "/3", "/4"].map((id) =>
        client.workflow.getHandle(`loopcraft/old${id}`),
      );
      await reach("done executing paused paused");
      await children[1].cancel();
      await children[2].cancel();
      await reach("done stopped stopped paused");
      const { runId } = await run.describe();
      await until("the run has a new history", async () => {
        await answerRun(client, reader, { type: "approve", index: 0, limits: { maxCostUsd: 100 } });
        return (await run.describe()).runId !== runId;
      });
      for (const child of children) {
        const workflowExecution = { workflowId: child.workflowId };
        await client.workflowService.deleteWorkflowExecution({ namespace: "default", workflowExecution });
        await until("its record is gone", () => child.describe().then(() => false, Boolean));
      }
      expect((await (await Reader.of(client, "old")).read()).rows).toMatchObject([
        { phase: "done", pullRequest, steps: { pushed: 1, all: 1 }, spent: { costUsd: 0.5 } },
        { phase: "stopped", steps: { pushed: 0 } },
        { phase: "stopped", spent },
        { phase: "unknown", spent, message: "Temporal has dropped this repository's record." },
      ]);
    };
    const settings = [
      "limit.historyCount.suggestContinueAsNew=60",
      "history.transferProcessorEnsureCloseBeforeDelete=false",
    ];
    await withStandIn(advance, 2, work, settings);
  });

  test("a run ends when its last repository is terminated", async () => {
    await withStandIn(paused, 1, async (client) => {
      await startRun(client, runOf("one", 1));
      const { reader, reach } = await follow(client, "one");
      await reach("paused");
      await client.workflow.getHandle("loopcraft/one/1").terminate();
      await client.workflow.getHandle("loopcraft/one").result();
      expect((await reader.read()).rows).toMatchObject([
        { phase: "stopped", message: expect.stringContaining("terminated") },
      ]);
    });
  });

  test("a run ends when repositories from an earlier history are terminated, and not before the last", async () => {
    const advance = (job) => (job.index === 0 ? untilCancelled(job) : paused(job));
    const work = async (client) => {
      await startRun(client, { ...runOf("long", 3), timing: { pollMs: 500 } });
      const { reader, reach } = await follow(client, "long");
      const [run, ...children] = ["", "/1", "/2", "/3"].map((id) => client.workflow.getHandle(`loopcraft/long${id}`));
      await reach("executing paused paused");
      const { runId } = await run.describe();
      await until("the run has a new history", async () => {
        await answerRun(client, reader, { type: "hint", index: 0, text: "Go on." });
        return (await run.describe()).runId !== runId;
      });
      await children[0].terminate();
      await children[1].terminate();
      await until("the run has got as far as the last", async () =>
        (await children[2].fetchHistory()).events.some(
          (event) => event.workflowExecutionSignaledEventAttributes?.signalName === "ping",
        ),
      );
      expect([(await run.describe()).status.name, await phases(reader)]).toEqual(["RUNNING", "stopped stopped paused"]);
      await children[2].terminate();
      await run.result();
      const terminated = { phase: "stopped", message: expect.stringContaining("terminated") };
      expect((await (await Reader.of(client, "long")).read()).rows).toMatchObject(Array(3).fill(terminated));
    };
    await withStandIn(advance, 2, work, ["limit.historyCount.suggestContinueAsNew=80"]);
  });

  test("a new history stops no repository, and terminating or cancelling the run stops them all", async () => {
    const advance = (job) => (job.index === 0 ? untilCancelled(job) : paused(job));
    const work = async (client) => {
      for (const close of ["terminate", "cancel"]) {
        await startRun(client, { ...runOf(close, 3), first: 2 });
        const { reader, reach } = await follow(client, close);
        const run = client.workflow.getHandle(`loopcraft/${close}`);
        await reach("executing paused held");
        const { runId } = await run.describe();
        await until("the run has a new history", async () => {
          await answerRun(client, reader, { type: "hint", index: 2, text: "Go on." });
          return (await run.describe()).runId !== runId;
        });
        await until("that has a watch", async () => (await run.describe()).raw.pendingChildren.length > 0);
        await reach("executing paused held");
        await run[close]();
        await Promise.all([1, 2].map((number) => client.workflow.getHandle(`loopcraft/${close}/${number}`).result()));
        expect(await phases(reader)).toBe("stopped stopped stopped");
      }
    };
    await withStandIn(advance, 2, work, ["limit.historyCount.suggestContinueAsNew=60"]);
  });

  test("memos stay under Temporal Cloud's limit, and status still shows every flag and the whole plan", async () => {
    const flags = Array.from({ length: 200 }, (_, line) => ({
      step: 1,
      rule: "test-weakened",
      file: "a.test.js",
      line,
      message: "测".repeat(999),
    }));
    const message = "计划".repeat(10_000);
    const advance = async (job) => {
      if (job.index === 0) return finished(job, { flags });
      if (job.index === 1) return inPhase(job.kept, "awaiting_approval", { message });
      throw ApplicationFailure.create({ message: "Refused", nonRetryable: true, details: [finished(job, { flags })] });
    };
    const work = async (client) => {
      await startRun(client, runOf("large", 3));
      const { reader, reach } = await follow(client, "large");
      await reach("done awaiting_approval failed");
      expect((await reader.read()).rows).toMatchObject([{ flags }, { message }, { flags, message: "Refused" }]);
      expect(await answerRun(client, reader, { type: "approve", index: 0 })).toContain("Accepted 200 flags");
      await client.workflow.getHandle("loopcraft/large/1").result();
      const [{ flags: open, caveats }] = (await reader.read()).rows;
      expect([open, caveats.length]).toEqual([[], 200]);
      expect(caveats[7]).toBe(`Step 1: Accepted by you: a.test.js:7: ${flags[7].message}`);
    };
    await withStandIn(advance, 3, work, ["limit.memoSize.error=40000"]);
  });

  test("a run of the largest size fits its memo and its next history", async () => {
    const work = async (client) => {
      const all = Array.from({ length: 5000 }, (_, index) => index);
      const repositories = all.map((index) => `https://example.com/team/${"a".repeat(90)}${index}`);
      const run = {
        ...{ name: "full", order: { goal: "g".repeat(600_000), yes: true, pr: true }, repositories },
        ...{ allowed: 5000, started: 5000, open: { 0: "waits" }, stopped: all, isStopped: false, hints: [] },
        spent: Object.fromEntries(all.map((index) => [index, [1999, 19.12345678]])),
      };
      const handle = await client.workflow.start("loopcraftRun", {
        workflowId: "loopcraft/full",
        taskQueue: "loopcraft",
        args: [run],
      });
      const outcome = [true, 1, 0, 1, 0, `https://example.com/${"b".repeat(400_000)}`];
      await handle.signal("news", { index: 1, outcome });
      await handle.signal("news", { index: 2, outcome });
      await until("the run has a new history", async () => {
        await handle.signal("news", { index: 0, is: "waits" });
        return (await handle.describe()).runId !== handle.firstExecutionRunId;
      });
      await handle.signal("news", { index: 0, is: "ended" });
      await handle.result();
      expect((await Reader.of(client, "full")).run.outcomes[1]).toEqual(outcome.slice(0, 5));
    };
    await withStandIn(paused, 1, work, ["limit.memoSize.error=40000", "limit.historyCount.suggestContinueAsNew=30"]);
  });
});
