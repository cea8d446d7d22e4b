import { expect, test } from "vitest";
import { describeList, listTickets } from "../../src/commands/list.ts";
import { retry } from "../../src/commands/retry.ts";
import { flagsOf } from "../../src/loop/ending.ts";
import { useWorld } from "../rig/use-world.ts";
import { makeProject, writeAll } from "../rig/world.ts";
import { commit, GH, QUICK, ticketsIn, withForge } from "./rig.ts";

const world = useWorld();
writeAll(world.root, { "bin/gh": GH });
const numbered = ({ step, tree }) => tree.put({ [`${step}.txt`]: "x\n" });
const titlesOf = ({ context }) => context.plan.steps.map(({ title }) => title);

test("a revision is one more step, which the tester reads first, and a loop that has landed is refused", async () => {
  const project = makeProject(world, QUICK);
  const { run, send, loop, prompts, land } = await ticketsIn(project, numbered);
  await run("a");
  expect((await send("a", "hint", { text: "More" })).next.map(({ command }) => command)).toEqual(["revise"]);
  expect((await send("a", "revise", { text: " \n" })).text).toBe("The revision is empty.");
  expect((await send("a", "revise", { text: "x".repeat(100_001) })).text).toContain("the limit is 100 kB");
  expect((await send("a", "revise", { text: "Rename it\n\nCall it two." })).outcome).toBe("ok");
  expect(prompts.at(-1)).toMatch(/2 of 2: Rename it[\s\S]*Call it two/);
  expect(loop("a").context.tester).toMatchObject({ requests: ["Rename it\n\nCall it two."], answered: 1 });
  expect([loop("a").context.task.goal, project.git("log", "--format=%s", "loopcraft/a")]).toEqual([
    "Build a",
    "Rename it\nDo a\nstart",
  ]);
  project.put({ ".git/hooks/commit-msg": "#!/bin/sh\necho 'no type' >&2; exit 1\n" });
  expect(await send("a", "revise", { text: "Again" })).toMatchObject({
    outcome: "refused",
    text: expect.stringContaining("no type"),
  });
  await land("a");
  expect(await send("a", "revise", { text: "Again" })).toMatchObject({
    outcome: "refused",
    next: [{ command: "start" }],
  });
});

test("a revision that was cut off goes on when it is given again, and a landing does not go on with it", async () => {
  const project = makeProject(world, QUICK);
  const killer = new AbortController();
  const { run, send, loop, land } = await ticketsIn(project, (turn) => {
    if (turn.step === 1 || killer.signal.aborted) return numbered(turn);
    killer.abort();
    return new Promise(() => {});
  });
  await run("a");
  await send("a", "revise", { text: "More", signal: killer.signal });
  expect((await land("a")).obstacle.message).toContain("this one is paused");
  expect((await send("a", "revise", { text: "Something else" })).outcome).toBe("refused");
  expect([(await send("a", "revise", { text: "More" })).outcome, titlesOf(loop("a"))]).toEqual([
    "ok",
    ["Do a", "More"],
  ]);
});

test("a revision can fix what a later commit broke, and that commit's sign-off is still asked for", async () => {
  const project = makeProject(world, {
    ...QUICK,
    ".opencode/stages/owner.md": "---\nfiles: owned\nsign_off: true\n---",
  });
  withForge(project);
  const { run, send, loop, tree } = await ticketsIn(project, ({ tree }) => tree.put({ "a.txt": "fine\n" }));
  await run("a");
  commit(tree("a"), { "a.txt": "BROKEN\n", owned: "" });
  expect(await send("a", "pr")).toMatchObject({ outcome: "waiting", next: [{ command: "revise" }] });
  await send("a", "revise", { text: "Fix it" });
  expect([tree("a").read("a.txt"), flagsOf(loop("a").context).map(({ rule }) => rule)]).toEqual(["fine\n", ["owner"]]);
  expect((await send("a", "pr")).outcome).toBe("ok");
});

test("a stopped loop finishes its plan before the revision", async () => {
  const project = makeProject(world, QUICK);
  let isStuck = true;
  const { run, send, loop } = await ticketsIn(project, (turn) =>
    isStuck ? turn.loop.send({ type: "report", report: { status: "blocked", summary: "?" } }) : numbered(turn),
  );
  await run("a");
  await send("a", "stop");
  isStuck = false;
  expect([(await send("a", "revise", { text: "More" })).outcome, titlesOf(loop("a"))]).toEqual([
    "ok",
    ["Do a", "More"],
  ]);
});

test("a ticket that was pushed and dropped is tried again on a branch of its own, and the list folds the first try", async () => {
  const project = makeProject(world, QUICK);
  withForge(project);
  const { run, send, driver, checkout, land } = await ticketsIn(project);
  const again = () =>
    retry({ dir: project.dir, loop: "a" }, { driver, signal: new AbortController().signal }, () => {});
  await run("a");
  await run("b", { after: ["a"] });
  await send("a", "pr");
  await expect(again()).rejects.toThrow("Only a dropped or stopped ticket");
  await send("a", "drop");
  expect((await land("b")).obstacle.next[0]).toMatchObject({ command: "retry", loop: "a" });
  expect([(await again()).outcome, (await send("a", "pr")).outcome]).toEqual(["ok", "ok"]);
  expect(describeList(listTickets(checkout)).split("\n")).toEqual([
    expect.stringMatching(/^a +done .*\(open\) +\(try 2\)$/),
    expect.stringMatching(/^b /),
  ]);
});
