// Two processes that take turns with one loop. Each remembers the loop as it last saw it.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { hostname } from "node:os";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { request } from "../../src/workspace/lock.ts";
import { GREEN } from "../rig/calculator.ts";
import { direct } from "../rig/direct.ts";
import { stateIn } from "../rig/story.ts";
import { useWorld } from "../rig/use-world.ts";
import { makeProject, until } from "../rig/world.ts";

const world = useWorld();

async function awaitingApproval() {
  const project = makeProject(world, GREEN);
  const [first, second] = [1, 2].map(() => direct(project, [{ title: "Add" }], () => {}));
  await first.type("start", "Build it");
  await first.rest();
  return { project, first, second };
}

/** The first waits for approval, and the second has since stopped the loop. */
async function overtaken() {
  const { project, first, second } = await awaitingApproval();
  await second.type("stop");
  await second.rest();
  return { project, first, stale: first.loops.loop };
}

test.for(["catches up", "quits", "acts on what it remembers"])(
  "a process that is behind writes nothing over the newer state when it %s",
  async (how) => {
    const { project, first, stale } = await overtaken();
    if (how === "catches up") expect(await first.type("status")).toContain("LoopCraft has stopped");
    if (how === "quits") await stale.close();
    if (how === "acts on what it remembers") stale.send({ type: "hint", text: "late" });
    await stale.store.save().catch(() => {});
    expect([stateIn(project).phase, stale.store.isHeld]).toEqual(["stopped", false]);
  },
);

test("a process that only looks leaves the state file as it is, and the loop free for the next command", async () => {
  const { project, first, second } = await awaitingApproval();
  const stored = project.read(".opencode/loop-state.json");
  await second.type("status");
  const loop = await second.loops.current();
  await loop.close();
  await loop.store.save();
  expect(project.read(".opencode/loop-state.json")).toBe(stored);
  expect(await first.type("stop")).toContain("LoopCraft has stopped");
});

test("of several processes that find a dead lock, one takes it", async () => {
  const project = makeProject(world, {});
  const gitDir = join(project.dir, ".git");
  // Each takes the lock once a round, all at the same moment, and stays alive. The round's lock was a dead process's.
  const script = `import { lock } from ${JSON.stringify(resolve("src/workspace/lock.ts"))};
    for await (const line of console) {
      const [gitDir, at] = line.split(" ");
      while (Date.now() < Number(at));
      try { lock({ gitDir }, {}); console.log("taken"); } catch { console.log("refused"); }
    }`;
  const children = [1, 2, 3].map(() =>
    spawn("node_modules/.bin/bun", ["-e", script], { stdio: ["pipe", "pipe", "inherit"] }),
  );
  onTestFinished(() => void children.map((child) => child.kill()));
  const dead = `${spawnSync("true").pid} ${hostname()}`;
  for (let round = 0; round < 30; round++) {
    project.put({ [`.git/${round}/loopcraft.owner`]: dead });
    mkdirSync(join(gitDir, `${round}/loopcraft.lock`));
    const answers = children.map(({ stdout }) => once(stdout, "data"));
    const line = `${gitDir}/${round} ${Date.now() + 30}\n`;
    for (const { stdin } of children) stdin.write(line);
    expect((await Promise.all(answers)).map((data) => String(data).trim()).sort()).toEqual([
      "refused",
      "refused",
      "taken",
    ]);
  }
});

test("a request to stop another loop is not heeded", async () => {
  const project = makeProject(world, GREEN);
  const { type, rest, loops } = direct(project, [], () => new Promise(() => {}));
  await type("start", "Build it");
  const { repository, loop } = loops.loop.environment.workspace;
  expect(await request(repository, "an-earlier-loop", "stop")).toBe(true);
  expect(stateIn(project).phase).toBe("planning");
  await request(repository, loop, "stop");
  expect((await rest()).hasTag("stopped")).toBe(true);
});

test("a hint, a budget, a skip and a rollback reach a loop that runs in another process", async () => {
  const project = makeProject(world, GREEN);
  const plan = [{ title: "One" }, { title: "Two" }];
  const running = direct(project, plan, ({ role }) => role === "work" && new Promise(() => {}));
  const other = direct(project, plan, () => {});
  await running.type("start", "Build it");
  await running.rest();
  await running.type("approve");
  const atStep = (step: number) =>
    until(`step ${step}`, () => stateIn(project).phase === "executing" && stateIn(project).step === step);
  await atStep(1);
  expect(await other.type("hint", "Round  down,\nplease")).toContain("has taken the hint");
  expect(await other.type("budget", "maxActions=7")).toContain("of 7 actions");
  expect(await other.type("rollback", "2")).toContain("Nothing to roll back");
  await other.type("skip");
  await atStep(2);
  await other.type("rollback", "1");
  const { context } = await running.rest();
  expect([context.task.hints, context.spending.override.maxActions]).toEqual([["Round  down,\nplease"], 7]);
  expect(context.plan.steps.map(({ status }) => status)).toEqual(["pending", "pending"]);
});
