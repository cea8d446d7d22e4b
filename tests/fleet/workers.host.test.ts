import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { repositoryId } from "../../src/fleet/protocol.ts";
import { done, honest, source, steps, testOf, write } from "../rig/calculator.ts";
import { RULE } from "../rig/story.ts";
import { until } from "../rig/world.ts";
import { fleetOf, RUN } from "./rig.ts";
import { hasTemporal } from "./temporal.ts";

const BOTH = ["Add subtract", "Add multiply"];
/** A shorter time could lose a worker that is only slow. */
const SOON_LOST = { heartbeatTimeoutMs: 10_000 };
const never = new Promise<never>(() => {});
const inStep = (turns, step: number) => turns.filter((turn) => turn.phase === "executing" && turn.step === step);

describe.skipIf(!hasTemporal)("a fleet's workers", () => {
  test("one that is lost with its disk costs no committed step, flag, rule or spending", async () => {
    const bent = [write("src/add.js", source("add", "2 * (a + b)")), write("test/add.test.js", testOf("add", 20))];
    const team = await fleetOf(["a", "b"], (name, visit) => ({
      plan: steps(2),
      config: { architecture: "private" },
      work: (turn) => (name === "a" && turn.step === 1 ? [...bent, done("It is meant.")] : honest(turn)),
      intercept: ({ step }) => name === "a" && visit === 0 && step === 2 && never,
    }));
    const lost = team.worker();
    await team.startWith(SOON_LOST, { first: 1 });
    const run = team.fleet(...RUN, "--yes", "--first=1");
    await until("step 2 has begun", () => inStep(team.turns("a"), 2).length > 0);
    await until("step 1 is pushed", () => team.pushed("a").length > 0);
    const [{ spent }] = await team.rows();
    const first = team.remote("a").git("rev-parse", "loopcraft/calc");
    await lost.lose();
    team.worker();
    expect((await run).code).toBe(2);

    const [row] = await team.rows();
    expect([team.pushed("a"), team.remote("a").git("rev-parse", "loopcraft/calc^")]).toEqual([BOTH, first]);
    expect(row).toMatchObject({ phase: "done", flags: [{ step: 1, rule: "test-weakened" }] });
    expect(row.caveats.join()).toMatch(/Step 2: .*done again, and judged afresh/);
    expect(row.spent.actions).toBe(spent.actions + 3);
    const { turns } = team.visits[1];
    expect(turns.map(({ phase, step }) => `${phase} ${step}`)).toEqual(turns.map(() => "executing 2"));
    expect(turns[0].everything).toContain(RULE);
    expect(team.remote("a").git("ls-tree", "-r", "--name-only", "loopcraft/calc")).not.toMatch(/ARCHITECTURE|loop-/);
    expect(team.remote("a").git("for-each-ref", "--format=%(refname)")).toBe(
      "refs/heads/loopcraft/calc\nrefs/heads/main",
    );
  });

  test("one that cannot work says why, and takes nothing", async () => {
    const team = await fleetOf(["a"]);
    await team.startWith({});
    team.put({ "bin/opencode": "#!/bin/sh\nexit 1\n" });
    const broken = [
      team.worker(1, { GIT_CONFIG_GLOBAL: "/dev/null" }),
      team.worker(1, { PATH: `${team.dir}/bin:${team.env.PATH}` }),
    ];
    expect(await Promise.all(broken.map(async ({ closed, said }) => [(await closed)[0], said()]))).toEqual([
      [1, expect.stringContaining("git has no identity")],
      [1, expect.stringContaining("`opencode --version` failed")],
    ]);
    expect((await team.client.workflow.getHandle("loopcraft/calc").describe()).historyLength).toBe(2);
  });

  test("one that starts says where its disk has work that was never pushed", async () => {
    const team = await fleetOf(["a"]);
    team.put({ "disk/loopcraft/kept/fleet/calc-1-1234567.bundle": "" });
    const { said } = team.worker(1, { XDG_DATA_HOME: `${team.dir}/disk` });
    await expect.poll(said, { timeout: 90_000 }).toContain("calc-1-1234567.bundle has work that may never have been");
  });

  test("one that wakes after its repository went to another pushes nothing", async () => {
    let wake = () => {};
    const woken = new Promise<undefined>((resolve) => (wake = () => resolve(undefined)));
    let finish = () => {};
    const finished = new Promise<undefined>((resolve) => (finish = () => resolve(undefined)));
    const team = await fleetOf(["a"], (_, visit) => ({
      plan: steps(2),
      work: (turn) => [write(`by-${visit}-${turn.step}.txt`, "x\n"), ...honest(turn)],
      intercept: ({ step }) => step === 2 && (visit === 0 ? woken : finished),
    }));
    const asleep = team.worker();
    await team.startWith(SOON_LOST);
    const run = team.fleet(...RUN, "--yes");
    await until("step 1 is pushed", () => team.pushed("a").length > 0);
    asleep.child.kill("SIGSTOP");
    wake();
    await until("its loop has gone on without it", () =>
      team.visits[0].turns.some(({ results }) => results.length > 2),
    );
    team.worker();
    await until("another has the repository", () => team.visits[1]);
    asleep.child.kill("SIGCONT");
    await until("it has given up its clone", () => readdirSync(join(asleep.disk, "loopcraft/fleet")).length === 0);
    expect(team.pushed("a")).toEqual(["Add subtract"]);
    finish();
    expect((await run).code).toBe(0);
    expect(team.remote("a").git("ls-tree", "--name-only", "loopcraft/calc").match(/by-.*/g)).toEqual([
      "by-0-1.txt",
      "by-1-2.txt",
    ]);
  });

  test("one that is ended hands over, and that repository goes before those that have not begun", async () => {
    const team = await fleetOf(["a", "b", "c"], (_, visit) => ({
      async intercept({ phase }) {
        if (team.visits.length === 1 && visit === 0 && phase === "executing") return never;
        // The next worker may take another repository before Temporal has queued the first again.
        if (team.visits.length === 2) await until("the first is queued again", isFirstQueued);
      },
    }));
    async function isFirstQueued() {
      const id = repositoryId("calc", ["a", "b", "c"].indexOf(team.visits[0].name));
      const { raw } = await team.client.workflow.getHandle(id).describe();
      return raw.pendingActivities.some(({ activityId }) => activityId !== "1");
    }
    const ended = team.worker();
    const run = team.fleet(...RUN, "--yes");
    await until("a step has begun", () => team.visits[0]?.turns.at(-1)?.phase === "executing");
    ended.child.kill("SIGTERM");
    expect(await ended.closed).toEqual([0, null]);
    expect(readdirSync(join(ended.disk, "loopcraft/fleet"))).toEqual([]);
    team.worker();
    expect((await run).code).toBe(0);
    expect(team.visits.slice(0, 3).filter(({ name }) => name === team.visits[0].name)).toHaveLength(2);
    expect(["a", "b", "c"].map(team.pushed)).toEqual([1, 2, 3].map(() => ["Add subtract"]));
  });
});
