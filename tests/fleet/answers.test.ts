import { rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { dataHome } from "../../src/base/paths.ts";
import { HALF, QUOTIENT, storyWith, submit, WHOLE, ZERO } from "../requirements/division.ts";
import { call, done, honest, source, steps, testOf, write } from "../rig/calculator.ts";
import { planTurn } from "../rig/story.ts";
import { until } from "../rig/world.ts";
import { directFleetOf } from "./direct-fleet.ts";
import { RUN } from "./rig.ts";
import { hasTemporal } from "./temporal.ts";

const BENT = [
  write("src/add.js", source("add", "2 * (a + b)")),
  write("test/add.test.js", testOf("add", 20)),
  done("It is meant."),
];

describe.skipIf(!hasTemporal)("the user of a fleet", () => {
  test("approves a trial's plan and then the rest, and gets a pull request for each", async () => {
    const team = await directFleetOf(["a", "b"], (name) => (name === "b" ? { work: () => BENT } : {}));
    team.put({ "bin/gh": '#!/bin/sh\necho "$@" >> ~/gh.txt\ncat > /dev/null\necho https://example.com/pull/7\n' });
    await team.worker(1, { PATH: `${team.dir}/bin:${team.env.PATH}` });
    const { code, out } = await team.fleet(...RUN, "--first=1", "--pr");
    expect([code, out]).toEqual([2, expect.stringMatching(/a\.git +awaiting approval/)]);
    expect(out).toContain("stops at $20.00 or 2,000 actions");
    expect((await team.fleet("status", "calc", "--repo=a")).out).toContain("Add subtract");
    expect((await team.fleet("approve", "calc")).out).toContain("The other repositories are still on hold.");
    await team.reach("done", "held");
    expect([team.pushed("a"), team.turns("b")]).toEqual([["Add subtract"], []]);
    expect(team.visits[1].turns.filter(({ phase }) => phase === "planning")).toEqual([]);

    expect((await team.fleet("approve", "calc")).out).toContain("Starting the other 1 repository.");
    await team.reach("done", "awaiting_approval");
    await team.fleet("approve", "calc", "--repo=b");
    await team.reach("done", "done");
    const [, row] = await team.rows();
    expect(row).toMatchObject({ branch: "loopcraft/calc", flags: [{ file: "test/add.test.js" }] });
    expect((await team.fleet("status", "calc")).out).toMatch(/b\.git +done +1\/1 +1 +\$0\.\d+ +https:\S+pull\/7/);
    expect(team.read("../../home/gh.txt").match(/^pr create .*/gm)).toEqual([
      "pr create --head=loopcraft/calc --base=main --title=Build a calculator --body-file=-",
      "pr create --head=loopcraft/calc --base=main --title=Build a calculator --body-file=- --draft",
    ]);
    expect((await team.fleet("approve", "calc")).out).toContain("Accepted 1 flag");
    await team.client.workflow.getHandle("loopcraft/calc").result();
    expect((await team.fleet(...RUN)).code).toBe(0);
  });

  test("gets the requirements tried on a machine that the tester never ran on", async () => {
    const quote = "Build a calculator";
    const requirements = [QUOTIENT, ZERO].map((each) => ({ ...each, quote }));
    const story = storyWith({
      testing: () => [submit({ requirements })],
      work: ({ step }) => (step === 1 ? HALF : WHOLE),
    });
    const team = await directFleetOf(["a"], () => story);
    await team.worker();
    expect((await team.fleet(...RUN)).code).toBe(2);
    rmSync(dataHome("requirements"), { recursive: true });
    await team.fleet("approve", "calc");
    await team.reach("done");
    expect(team.pushed("a")).toEqual(["Add divide", "Meet a requirement: divide refuses zero"]);
    expect(team.visits.map(({ testersTurns }) => testersTurns.length)).toEqual([2, 0]);
  });

  test("has one budget for the run, and can raise it", async () => {
    const team = await directFleetOf(["a", "b", "c"]);
    await team.worker();
    expect((await team.fleet(...RUN, "--yes", "--max-cost=0.02")).code).toBe(2);
    const rows = await team.rows();
    expect(rows.map(({ phase, code }) => code ?? phase).sort()).toEqual(["budget", "budget", "done"]);
    // A call that has begun is paid for.
    expect(rows.reduce((sum, { spent }) => sum + spent.costUsd, 0)).toBeLessThan(0.02 + 0.0046);
    expect((await team.fleet("approve", "calc")).err).toContain("Approve with a higher --max-cost");
    expect((await team.fleet("approve", "calc", "--max-cost=0.01")).err).toContain("spent that much already");
    await team.fleet("approve", "calc", "--max-cost=1");
    await team.reach("done", "done", "done");
  });

  test("sees a loop that outruns its share of the budget go on in the same clone", async () => {
    const reads = { tools: Array.from({ length: 70 }, () => call("read", { filePath: "package.json" }).tools[0]) };
    const team = await directFleetOf(["a"], () => ({
      work: (turn) => (turn.attempt === 1 ? [reads] : []).concat(honest(turn)),
    }));
    await team.worker();
    expect((await team.fleet(...RUN, "--yes", "--max-actions=500")).code).toBe(0);
    expect([team.visits.length, team.visits[0].attempts[1]]).toEqual([1, 2]);
  });

  test("terminates the run in Temporal, and its running loop stops", async () => {
    const team = await directFleetOf(["a"], () => ({
      plan: steps(2),
      intercept: ({ step }) => step === 2 && { hang: true },
    }));
    await team.worker();
    await team.startWith({ pollMs: 200 }, { limits: { maxCostUsd: 5 } });
    await until("step 1 is pushed", () => team.pushed("a").length > 0);
    await team.client.workflow.getHandle("loopcraft/calc").terminate();
    await team.client.workflow.getHandle("loopcraft/calc/1").result();
    expect(await team.rows()).toMatchObject([{ phase: "stopped", steps: { pushed: 1, all: 2 } }]);
  });

  test("learns why a repository failed, while the others go on, and can try it again", async () => {
    const team = await directFleetOf(["taken", "good"]);
    team.remote("taken").git("branch", "loopcraft/calc");
    team.put({ "repos.txt": `file://${team.world.root}/none.git\n${team.read("repos.txt")}` });
    await team.worker(2);
    await team.startWith({ retryMs: 1 });
    expect((await team.fleet(...RUN, "--yes")).code).toBe(1);
    expect((await team.rows()).map(({ phase, message }) => [phase, message])).toEqual([
      ["failed", expect.stringContaining("none.git")],
      ["failed", expect.stringContaining("The branch loopcraft/calc exists already")],
      ["done", undefined],
    ]);
    team.remote("taken").git("branch", "-D", "loopcraft/calc");
    await team.fleet("approve", "calc", "--repo=taken");
    await team.reach("failed", "done", "done");
    const other = await team.fleet("run", "Another goal", "--name=calc", "--repos=repos.txt");
    expect([other.code, other.err]).toEqual([1, expect.stringContaining("There is a run named calc already")]);
    expect((await team.fleet("status", "clac")).err).toContain('There is no run named "clac"');
  });

  test("has a plan made again with a hint, and approves a doubt about work that the next clone still has", async () => {
    const team = await directFleetOf(["a"], () => ({
      config: { onDoubt: "ask" },
      planning: ({ everything }) => planTurn([{ title: everything.includes("Double it") ? "Double" : "Halve" }]),
      work: () => BENT,
    }));
    await team.worker();
    await team.fleet(...RUN);
    expect((await team.rows())[0].message).toContain("Halve");
    await team.fleet("hint", "calc", "Double it");
    await until("the agent plans again", () => team.visits[1]);
    await team.reach("awaiting_approval");
    await until("there is a new plan", async () => (await team.rows())[0].message?.includes("Double"));
    await team.fleet("approve", "calc");
    await team.reach("paused");
    expect((await team.rows())[0].message).toContain("test/add.test.js");
    await team.fleet("approve", "calc");
    await team.reach("done");
    const [row] = await team.rows();
    // The fourth clone has committed the work without an agent.
    expect([team.pushed("a"), row.flags, team.visits.length]).toEqual([["Double"], [], 3]);
    expect(row.caveats.join()).toMatch(/Accepted by you: test\/add/);
    expect(team.remote("a").git("show", "loopcraft/calc:test/add.test.js")).toBe(testOf("add", 20).trim());
  });

  test("adds a commit to the branch, which stays, and the loop goes on from it", async () => {
    let added = () => {};
    const isAdded = new Promise<undefined>((resolve) => (added = () => resolve(undefined)));
    const team = await directFleetOf(["a"], () => ({ plan: steps(2), intercept: ({ step }) => step === 2 && isAdded }));
    await team.worker();
    const run = team.fleet(...RUN, "--yes");
    await until("step 1 is pushed", () => team.pushed("a").length > 0);
    const { git } = team.remote("a");
    git("branch", "-f", "loopcraft/calc", git("commit-tree", "-p", "loopcraft/calc", "-m", "Mine", "loopcraft/calc:"));
    added();
    expect([(await run).code, team.pushed("a")]).toEqual([0, ["Add subtract", "Mine", "Add multiply"]]);
    expect(team.visits).toHaveLength(1);
  });
});
