// The merge in the landing's copy: whose fault a failure is, what the copy has, and how a landing is interrupted.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { phaseOf } from "../../src/loop/report/status.ts";
import { ON_BUN, source, testOf } from "../rig/calculator.ts";
import { useWorld } from "../rig/use-world.ts";
import { makeProject, onPath, projectAt, SIGNALS, until } from "../rig/world.ts";
import { commit, ownFile, ticketsIn } from "./rig.ts";

const world = useWorld();
const configured = (config: object) => ({ ".opencode/loopcraft.json": JSON.stringify({ ...SIGNALS, ...config }) });
const checked = (test: string, more = {}) => configured({ checks: { test }, ...more });
const lists = ({ step, tree }) => tree.put({ list: step === 1 ? "ours\n" : "ours\ntheirs\n" });

test("a test that someone else broke on the base is named, and is not the repair's to fix", async () => {
  const project = makeProject(world, { ...ON_BUN, list: "" });
  const { run, send, loop } = await ticketsIn(project, lists);
  await run("a");
  commit(project, { "src/add.js": source("add", "0"), list: "theirs\n" });
  expect(await send("a", "land")).toMatchObject({
    outcome: "ok",
    text: expect.stringMatching(/Failing .* too, so not counted: .*add of 8 and 2/),
  });
  expect(loop("a").context.plan.steps.map(({ attempts }) => attempts)).toEqual([1, 1]);
});

test("a failure that the branch has by itself in the copy makes the landing wait, and the loop stays done", async () => {
  const project = makeProject(world, checked("test ! -f a.txt || test ! -f $HOME/flaky"));
  const { run, land, loop, prompts } = await ticketsIn(project);
  await run("a");
  commit(project, { mine: "" });
  project.put({ "../../home/flaky": "" });
  expect((await land("a")).obstacle.message).toContain("also without the merge");
  rmSync(join(world.home, "flaky"));
  expect([phaseOf(loop("a").value), (await land("a")).state, prompts.length]).toEqual(["done", "landed", 2]);
});

test("setup runs anew on the merge, and is tried again after it has failed", async () => {
  const setup = "test ! -f $HOME/offline && cp schema generated";
  const files = {
    ...checked("grep -qFf needed generated", { setup }),
    ".gitignore": "generated\n",
    schema: "one\ntwo\n",
    needed: "one\n",
  };
  const project = makeProject(world, files);
  const { run, land, prompts } = await ticketsIn(project, ({ step, tree }) =>
    tree.put({ schema: step === 1 ? "one\n" : "one\ntwo\n", generated: "one\ntwo\n" }),
  );
  await run("a");
  commit(project, { needed: "two\n" });
  project.put({ "../../home/offline": "" });
  expect([(await land("a")).obstacle.message, prompts.length]).toEqual([
    expect.stringContaining("Nothing was checked"),
    2,
  ]);
  rmSync(join(world.home, "offline"));
  expect([(await land("a")).state, prompts.length, project.read("schema")]).toEqual(["landed", 3, "one\ntwo\n"]);
});

test("a test of the base's that the branch no longer runs is found", async () => {
  const project = makeProject(world, { ...ON_BUN, ...checked("bun test ./$(cat folder)/"), folder: "test" });
  const moved = { folder: "spec", "spec/add.test.js": ON_BUN["test/add.test.js"] };
  const { run, send, loop } = await ticketsIn(project, ({ step, tree }) => {
    if (step > 1) return tree.git("mv", "test/more.test.js", "spec/");
    rmSync(join(tree.dir, "test"), { recursive: true });
    tree.put(moved);
  });
  await run("a", { plan: { steps: [{ title: "Move", changes_tests: ["test", "spec"] }] } });
  commit(project, {
    "other/more.test.js": testOf("add", 10),
    "test/more.test.js": testOf("add", 10).replace("add of", "more of"),
  });
  project.git("config", "merge.directoryRenames", "false");
  await send("a", "land");
  expect(loop("a").context.plan.steps[1].details).toMatch(/more of 8 and 2.*no longer run/);
});

test("a user's command that fails only on the merge goes to the agent", async () => {
  const stage = {
    ".opencode/stages/numbers.md": '---\nfiles: db/**\nrun: test -z "$(ls db | cut -c1 | uniq -d)"\n---',
  };
  const project = makeProject(world, { ...checked("true"), ...stage, "db/1-start": "" });
  const { run, land, prompts } = await ticketsIn(project, ({ step, tree }) =>
    step === 1 ? tree.put({ "db/2-ours": "" }) : tree.git("mv", "db/2-ours", "db/3-ours"),
  );
  await run("a");
  commit(project, { "db/2-theirs": "x" });
  expect([(await land("a")).state, prompts.at(-1)]).toEqual(["landed", expect.stringContaining("[numbers]")]);
});

describe("the copy", () => {
  /** The check notes whether it passed, so that a failure on both sides cannot slip through as the base's. */
  async function passesInCopy(project, command: string) {
    project.put(checked(`${command} || { echo "$PWD" >> $HOME/failed; exit 1; }`));
    const { run, land } = await ticketsIn(project, ({ tree }) => tree.put({ "app/a.txt": "a\n" }));
    await run("a");
    commit(project, { mine: "" });
    expect([(await land("a")).state, project.read(`../../home/failed`)]).toEqual(["landed", undefined]);
  }

  test("has the history, the tags, the filters and the base's commit", async () => {
    const project = makeProject(world, {});
    project.git("config", "filter.upper.clean", "tr a-z A-Z");
    project.git("config", "filter.upper.smudge", "tr A-Z a-z");
    commit(project, { ".gitattributes": "word filter=upper\n", word: "quiet\n" });
    project.git("tag", "-am", "One", "v1");
    await passesInCopy(
      project,
      'git describe | grep -q ^v1 && git log --format=%s | grep -q start && grep -q quiet word && git diff --stat "$LOOPCRAFT_BASE" main',
    );
  });

  test.runIf(onPath("git-lfs"))("has the files of Git LFS", async () => {
    const project = makeProject(world, {});
    project.git("lfs", "install", "--local");
    commit(project, { ".gitattributes": "*.bin filter=lfs -text\n", "rates.bin": "1,2,3\n" });
    await passesInCopy(project, "grep -q 1,2,3 rates.bin");
  });

  test("is made from a partial, sparse clone, with no need of the remote", async () => {
    const origin = makeProject(world, { "app/main.txt": "main\n", "big/data.txt": "data\n" });
    origin.git("config", "uploadpack.allowFilter", "true");
    origin.git("clone", "-q", "--filter=blob:none", "--sparse", `file://${origin.dir}`, "../clone");
    const project = projectAt(join(origin.dir, "../clone"), world.env);
    project.git("sparse-checkout", "set", "app", ".opencode");
    rmSync(origin.dir, { recursive: true });
    await passesInCopy(project, "test -f app/main.txt && test ! -f big/data.txt");
  });
});

test("a tracked file that the checks rewrite is put back, also if the agent has run them", async () => {
  const project = makeProject(world, { ...checked("echo build > types.txt"), "types.txt": "dev\n" });
  const { run, tree, loop } = await ticketsIn(project, (turn) => [
    ownFile(turn),
    turn.tree.put({ "types.txt": "build\n" }),
  ]);
  await run("a");
  expect([tree("a").git("log", "--format=%s", "--name-only", "main.."), tree("a").read("types.txt")]).toEqual([
    "Do a\n\na.txt",
    "dev\n",
  ]);
  expect(loop("a").context.workspace.restored).toEqual(["types.txt"]);
});

test("a three-step ticket runs the tests 16 times and setup 3 times, from its start to a landing on a base that has moved", async () => {
  const project = makeProject(world, {
    ...ON_BUN,
    ...checked("echo test >> $HOME/ran; bun test", { setup: "echo setup >> $HOME/ran" }),
  });
  const operations = [
    ["sub", "a - b", 6],
    ["mul", "a * b", 16],
    ["div", "a / b", 4],
  ];
  const work = ({ step, tree }) => {
    const [name, body, expected] = operations[step - 1];
    tree.put({
      [`src/${name}.js`]: `export function ${name}(a, b) {\n  return ${body};\n}\n`,
      [`test/${name}.test.js`]: testOf(name, expected),
    });
  };
  const { run, land, loop } = await ticketsIn(project, work, {}, 3);
  await run("a");
  commit(project, { "notes.md": "Meanwhile\n" });
  expect([(await land("a")).state, loop("a").context.final.mutants.tried]).toEqual(["landed", 6]);
  const ran = project.read("../../home/ran");
  expect([ran.match(/test/g).length, ran.match(/setup/g).length]).toEqual([16, 3]);
});

describe("an interrupted landing", () => {
  const HOLD = "if rm ../hold 2>/dev/null; then touch ../holding; sleep 100; fi";

  /** Interrupts the landing in its checks, or in the agent's repair. */
  async function interrupted(where: "checks" | "repair", type: string, more = {}) {
    const project = makeProject(world, { list: "" });
    const outside = join(project.dir, "..");
    project.put(checked(HOLD.replaceAll("..", outside)));
    let hangs = where === "repair";
    const rig = await ticketsIn(project, (turn) => {
      if (turn.step === 1 || !hangs) return lists(turn);
      hangs = false;
      project.put({ "../holding": "" });
      return new Promise(() => {});
    });
    await rig.run("a");
    const main = commit(project, where === "repair" ? { list: "theirs\n" } : { mine: "" });
    if (where === "checks") project.put({ "../hold": "" });
    const landing = rig.send("a", "land");
    await until("the landing is under way", () => existsSync(join(outside, "holding")));
    expect(await rig.send("a", type, more)).toMatchObject({
      outcome: "ok",
      text: expect.stringContaining("interrupted"),
    });
    expect([(await landing).outcome, project.git("rev-parse", "main")]).toEqual(["waiting", main]);
    return { ...rig, project, phase: phaseOf(rig.loop("a").value) };
  }

  test.for([
    ["checks", "pause", "done"],
    ["checks", "skip", "done"],
    ["checks", "stop", "done"],
    ["repair", "pause", "paused"],
    ["repair", "skip", "done"],
    ["repair", "stop", "done"],
  ])("holds in its %s for a %s, and lands later", async ([where, type, phase]) => {
    const rig = await interrupted(where, type);
    expect([rig.phase, rig.tree("a").read("list").includes("<<<")]).toEqual([phase, phase === "paused"]);
    expect([(await rig.land("a")).state, rig.project.read("list")]).toEqual([
      "landed",
      where === "repair" ? "ours\ntheirs\n" : "ours\n",
    ]);
  });

  test.for(["checks", "repair"])("holds in its %s for a rollback and for a drop", async (where) => {
    const back = await interrupted(where, "rollback", { step: 1 });
    expect([back.phase, back.tree("a").read("list"), (await back.land("a")).state]).toEqual(["paused", "", "idle"]);
    expect((await (await interrupted(where, "drop")).land("a")).state).toBe("dropped");
  });
});
