import { describe, expect, test } from "vitest";
import { answerRun, startRun } from "../../src/fleet/commands.ts";
import { inPhase } from "../../src/fleet/protocol.ts";
import { Reader } from "../../src/fleet/status.ts";
import { until } from "../rig/world.ts";
import { finished, runOf, withStandIn } from "./stand-in.ts";
import { hasTemporal } from "./temporal.ts";

const phases = async (reader: Reader) => (await reader.read()).rows.map(({ phase }) => phase).join(" ");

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

  test("a repository is tried five times, and then has failed with the reason", async () => {
    let tries = 0;
    const advance = () => Promise.reject(new Error(`No route, ${++tries} times`));
    await withStandIn(advance, 1, async (client) => {
      await startRun(client, { ...runOf("away", 1), timing: { retryMs: 10 } });
      const reader = await Reader.of(client, "away");
      await until("it has failed", async () => (await phases(reader)) === "failed");
      expect((await reader.read()).rows[0].message).toBe("No route, 5 times");
    });
  });
});
