// The fixtures were written by the first release: its state file in each state of its chart ("in"), just before it
// saved an effect's result ("after"), and at each kind of pause. `history` has the repository of each.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readLoop } from "../../src/loop/store/read.ts";
import { direct } from "../rig/direct.ts";
import { stateIn, stepCommits } from "../rig/story.ts";
import { useWorld } from "../rig/use-world.ts";
import { makeProject } from "../rig/world.ts";

const FOLDER = "tests/fixtures/format-1";
const STATE = ".opencode/loop-state.json";
const NAMES = readdirSync(FOLDER).flatMap((file) => /^(.*)\.json$/.exec(file)?.[1] ?? []);
const PLAN = [{ title: "One", check: "test -f 1.txt" }, { title: "Two" }];
const world = useWorld();

function open(name: string, { change = (stored) => stored, review = "VERDICT: PASS" } = {}) {
  const project = makeProject(world, {});
  execFileSync("git", ["fast-import", "--quiet"], { cwd: project.dir, input: readFileSync(`${FOLDER}/history`) });
  project.git("read-tree", "--reset", "-u", `refs/fixture/${name}/files`);
  project.git("reset", "-q", `refs/fixture/${name}/head`);
  const stored = change(JSON.parse(readFileSync(`${FOLDER}/${name}.json`, "utf8")));
  project.put({ ".git/info/exclude": "loop-*\n", [STATE]: JSON.stringify(stored) });
  const run = direct(project, PLAN, ({ role, step }) => {
    if (role === "review") return { text: step > 0 ? review : "VERDICT: PASS" };
    if (role !== "work") return;
    rmSync(join(project.dir, "broken"), { force: true });
    project.put({ [`${step}.txt`]: "work\n" });
  });
  async function finish() {
    await run.loops.current();
    for (const command of ["resume", "approve", "resume"])
      if (!(await run.rest()).hasTag("ended")) await run.type(command);
    await run.rest();
    return stateIn(project);
  }
  return { ...run, project, stored, finish };
}

test.for(NAMES.filter((name) => /^(in|after)-/.test(name)))("%s opens whole, and goes on to its end", async (name) => {
  const { project, stored, finish, seen } = open(name);
  const { context } = await readLoop(project.dir);
  expect(project.read(STATE)).toBe(JSON.stringify(stored));
  expect([context.id, context.plan.steps, context.baseline.results, context.workspace.notes]).toEqual([
    stored.snapshot.context.id,
    stored.steps,
    stored.snapshot.context.known,
    [],
  ]);
  const { phase, steps, budget } = await finish();
  expect([phase, seen.errors]).toEqual([/stopp/.test(name) ? "stopped" : "done", []]);
  expect(budget.actionsCount).toBeGreaterThanOrEqual(stored.budget.actionsCount);
  const committed =
    project
      .git("log", "--format=%B")
      .split("Loopcraft-Rollback")[0]
      .match(/^Loopcraft-Step: \d+$/gm) ?? [];
  expect(committed).toEqual([...new Set(committed)]);
  for (const [index, { status }] of steps.entries())
    expect(project.git("ls-files").includes(`${index + 1}.txt`)).toBe(status === "done");
  expect(project.git("log", "--format=%s", "--", "broken")).toBe("");
});

test.for([
  ["paused-on-a-finding", {}],
  ["paused-on-a-review", { review: "1.txt has no title.\nVERDICT: FAIL" }],
  ["paused-on-the-final-checks", {}],
  ["paused-on-the-baseline", {}],
])("what %s offered is accepted by one approval", async ([name, options]) => {
  const { project, type, rest } = open(name, options);
  await type("approve");
  await rest();
  expect(stateIn(project)).toMatchObject({ version: 2, phase: "done" });
});

test("a hint, and final checks that were accepted, are kept", async () => {
  expect(await open("paused-on-a-finding").type("status")).toContain("Hint: Be brief");
  const report = await open("done-with-the-final-checks-accepted").type("status");
  expect(report).toContain("Accepted by you: the final checks fail");
  expect(report).not.toContain("The final checks pass");
});

test("what a stopped loop refused is no backup of the next", async () => {
  const { project, type, rest } = open("stopped-in-a-step");
  await type("start", "Count again");
  await rest();
  expect([project.git("log", "--format=%s", "--", "run.sh"), stateIn(project).reason.message]).toEqual([
    "",
    expect.stringContaining("run.sh"),
  ]);
});

test("a config key that no longer exists costs nothing else", async () => {
  const change = (stored) => {
    stored.snapshot.context.config.gone = true;
    return stored;
  };
  const { context } = await readLoop(open("paused-on-a-finding", { change }).project.dir);
  expect([context.task.hints, context.workspace.notes]).toEqual([["Be brief"], []]);
});

test("a snapshot that cannot be read is rebuilt aloud and kept, and the agent's breakage is no baseline", async () => {
  const { project, stored, type, finish } = open("after-working", { change: (each) => ({ ...each, snapshot: {} }) });
  project.put({ broken: "" });
  const [, kept] = /rebuilt from its steps.* kept as (\S+)\./.exec(await type("status"));
  expect([(await finish()).phase, stepCommits(project)]).toEqual(["done", [1, 2]]);
  expect([project.read(kept), project.git("log", "--format=%s", "--", "broken")]).toEqual([JSON.stringify(stored), ""]);
});
