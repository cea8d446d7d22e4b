import { describe, expect, test } from "vitest";
import { bash, call, honest, steps } from "../rig/calculator.ts";
import { until } from "../rig/world.ts";
import { fleetOf, RUN } from "./rig.ts";
import { hasTemporal } from "./temporal.ts";

const blocked = (summary: string) => [call("loop_report", { status: "blocked", summary })];

describe.skipIf(!hasTemporal)("the user of a fleet", () => {
  test("hints to one that waits and stops another, which held no worker; no key reaches Temporal", async () => {
    const KEY = "not-a-shape-that-is-known";
    const team = await fleetOf(["a", "b"], () => ({
      work: (turn) => (turn.system.includes("Do not round") ? honest(turn) : blocked(`Round it? I have ${KEY}`)),
    }));
    team.worker(1, { PROVIDER_API_KEY: KEY });
    const { code, out } = await team.fleet(...RUN, "--yes");
    expect([code, out]).toEqual([2, expect.stringMatching(/b\.git +paused .*blocked: Round it\? I have \[secret\]/)]);
    await team.fleet("hint", "calc", "--repo=a", "Do not round");
    await team.fleet("stop", "calc", "--repo=b.git");
    await team.reach("done", "stopped");
    expect([team.pushed("a"), team.pushed("b")]).toEqual([["Add subtract"], []]);
    await team.client.workflow.getHandle("loopcraft/calc").result();
    const payloads = [];
    for (const id of ["calc", "calc/1", "calc/2"])
      JSON.stringify(await team.client.workflow.getHandle(`loopcraft/${id}`).fetchHistory(), (key, value) => {
        if (key === "data" && typeof value === "string") payloads.push(Buffer.from(value, "base64").toString());
        return value;
      });
    expect(payloads.join()).toContain("Round it?");
    expect(payloads.join()).not.toContain(KEY);
  });

  test("waits for a worker, leaves with Ctrl-C, hints to a running loop, and stops the run", async () => {
    const team = await fleetOf(["a", "b"], () => ({
      plan: steps(2),
      work: (turn) => (turn.step === 1 ? honest(turn) : Array.from({ length: 99 }, (_, n) => bash(`sleep 1 # ${n}`))),
    }));
    const run = team.fleet(...RUN, "--yes");
    let said = "";
    run.child.stderr.on("data", (chunk) => (said += chunk));
    await until("it says so", () => said.includes("No worker is running"));
    run.child.kill("SIGINT");
    expect(await run).toMatchObject({ code: 130, err: expect.stringContaining("The run goes on.") });
    team.worker();
    await until("step 2 has begun", () => team.visits[0]?.turns.at(-1)?.step === 2);
    await team.fleet("hint", "calc", "Mind the gap");
    await until("the agent has the hint", () => team.visits[0].turns.at(-1).everything.includes("Mind the gap"));
    expect((await team.fleet("stop", "calc")).out).toContain("Stopping 2 repositories.");
    await team.reach("stopped", "stopped");
    expect([team.visits.length, team.pushed(team.visits[0].name)]).toEqual([1, ["Add subtract"]]);
    await team.client.workflow.getHandle("loopcraft/calc").result();
  });
});
