import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { chartOf, readChart, statesOf } from "../../src/chart/chart.ts";
import { readFrontmatter } from "../../src/chart/frontmatter.ts";
import { createTicket } from "../../src/tickets/create.ts";
import { proveTicket } from "../../src/tickets/proofs.ts";
import { readTicket } from "../../src/tickets/store.ts";
import { GREEN, source, testOf } from "../rig/calculator.ts";
import { direct } from "../rig/direct.ts";
import { useWorld } from "../rig/use-world.ts";
import { makeProject, SIGNALS, until } from "../rig/world.ts";
import { commit, ticketsIn } from "./rig.ts";

const world = useWorld();
const checked = (test: string) => ({ ".opencode/loopcraft.json": JSON.stringify({ ...SIGNALS, checks: { test } }) });
const one = (name: string, expected: number) =>
  `test("${name}", () => {\n  assert.equal(add(${expected}, 0), ${expected});\n});\n`;
const TESTS = GREEN["test/add.test.js"];

test("a conflict is the agent's next step, whose commit is the merge", async () => {
  const project = makeProject(world, { ...checked("true"), list: "start\n" });
  const seen = [];
  const { run, land, prompts } = await ticketsIn(project, ({ step, tree }) => {
    seen.push(tree.read("list"), tree.read("other"));
    tree.put({ list: step === 1 ? "ours\n" : "ours\ntheirs\n" });
  });
  await run("a");
  const mine = commit(project, { list: "theirs\n", other: "new\n" });
  expect((await land("a")).state).toBe("landed");
  expect(seen.slice(2)).toEqual([expect.stringMatching(/^<{7}.*\nours\n={7}\ntheirs\n/), "new\n"]);
  expect(prompts.at(-1)).toMatch(/Step 2 of 2: Merge[\s\S]*In conflict: list/);
  expect([project.read("list"), project.git("rev-parse", "main^2"), project.git("log", "-1", "--format=%b")]).toEqual([
    "ours\ntheirs\n",
    mine,
    expect.stringContaining("Loopcraft-Step: 2"),
  ]);
});

test.for(["ours", "theirs"])(
  "a merge that keeps only %s of two tests is flagged, and lands once that is accepted",
  async (kept) => {
    const project = makeProject(world, GREEN);
    const version = {
      ours: TESTS + one("ours", 1),
      theirs: TESTS + one("theirs", 2).replace("equal(add(2, 0), 2)", "ok(add(2, 2) > 3)"),
    };
    const { run, land, loop, tree } = await ticketsIn(project, ({ step, tree }) =>
      tree.put({ "test/add.test.js": version[step === 1 ? "ours" : kept] }),
    );
    await run("a");
    const mine = commit(project, { "test/add.test.js": version.theirs });
    expect((await land("a")).obstacle?.message).toMatch(/open flag[\s\S]*Flag on step 2: test\/add.test.js/);
    expect(project.git("rev-parse", "main")).toBe(mine);
    await direct(tree("a"), [], () => {}).type("approve");
    expect([(await land("a")).state, loop("a").context.plan.steps.length]).toEqual(["landed", 2]);
  },
);

test("a red merge goes back with its failure, and what fails on the base already holds nothing up", async () => {
  const project = makeProject(world, { ...GREEN, "src/unit.js": "export const k = 1;\n" });
  const sub = (name: string) => `import { ${name} } from "./unit.js";\n${source("sub", `(a - b) * ${name}`)}`;
  const { run, land, prompts } = await ticketsIn(project, ({ name, step, tree }) =>
    tree.put(
      name === "b" ? { b: "" } : { "src/sub.js": sub(step === 1 ? "k" : "UNIT"), "test/sub.test.js": testOf("sub", 6) },
    ),
  );
  await run("a");
  await run("b");
  commit(project, { "src/unit.js": "export const UNIT = 1;\n" });
  expect((await land("a")).state).toBe("landed");
  expect([prompts.at(-1), project.read("src/sub.js")]).toEqual([
    expect.stringMatching(/fails its checks[\s\S]*sub\.test\.js/),
    sub("UNIT"),
  ]);
  commit(project, { "src/mul.js": source("mul", "0"), "test/mul.test.js": testOf("mul", 16) });
  const asked = prompts.length;
  expect([(await land("b")).state, prompts.length]).toEqual(["landed", asked]);
});

test("after two repairs it waits", async () => {
  const project = makeProject(world, { ...checked("true"), list: "start\n" });
  const { run, land, loop } = await ticketsIn(project, ({ step, tree }) => {
    tree.put({ list: `ours ${step}\n` });
    commit(project, { list: `theirs ${step}\n` });
  });
  await run("a");
  expect((await land("a")).obstacle).toEqual({ isError: false, message: "The merge with main has conflicts in list." });
  expect([loop("a").context.plan.steps.length, project.git("log", "-1", "--format=%s")]).toEqual([3, "Mine"]);
});

test.for([
  ["changed", (project) => project.put({ old: "my edit\n" }), "old", "my edit\n"],
  ["deleted", (project) => rmSync(join(project.dir, "old")), "old", undefined],
  ["untracked", (project) => project.put({ new: "my own\n" }), "new", "my own\n"],
  ["ignored", (project) => project.put({ new: "my own\n", ".gitignore": "new\n" }), "new", "my own\n"],
  [
    "where a folder is to be",
    (project) => project.put({ deep: "my own\n", ".gitignore": "deep\n" }),
    "deep",
    "my own\n",
  ],
])("landing waits for a file of the user's that is %s", async ([, block, path, text]) => {
  const project = makeProject(world, { ...checked("true"), old: "old\n" });
  project.git("config", "merge.autoStash", "true");
  const { run, land } = await ticketsIn(project, ({ tree }) =>
    tree.put({ old: "agent\n", new: "agent\n", "deep/file": "" }),
  );
  await run("a");
  block(project);
  expect((await land("a")).obstacle).toEqual({ isError: false, message: expect.stringContaining(path) });
  expect([project.read(path), project.git("rev-list", "--count", "main"), project.git("stash", "list")]).toEqual([
    text,
    "1",
    "",
  ]);
});

test("two landings at once, and a commit of the user's during one, lose nothing", async () => {
  const gate = join(world.home, "gate");
  const project = makeProject(
    world,
    checked(
      `test ! -f ${gate} || { : > ${gate}.reached; while test -f ${gate}; do sleep 0.05; done; }; git rev-parse HEAD^{tree} >> ${gate}.trees`,
    ),
  );
  const { run, land } = await ticketsIn(project);
  for (const name of ["a", "b"]) await run(name);
  project.put({ "../../home/gate": "", staged: "mine\n" });
  const both = Promise.all(["a", "b"].map((name) => land(name)));
  await until("a merge is being checked", () => existsSync(`${gate}.reached`));
  await expect(land("a")).rejects.toThrow(/is at work on a/);
  const mine = commit(project, { mine: "" });
  project.git("add", "staged");
  rmSync(gate);
  expect((await both).map(({ state }) => state)).toEqual(["landed", "landed"]);
  expect([project.git("ls-tree", "--name-only", "main"), project.git("status", "--porcelain")]).toEqual([
    ".opencode\na.txt\nb.txt\nmine",
    "A  staged",
  ]);
  for (const tree of project.git("log", "--first-parent", "--format=%T", `${mine}..main`).split("\n"))
    expect(readFileSync(`${gate}.trees`, "utf8")).toContain(tree);
});

const hook = (when: string, ref: string) => ({
  ".git/hooks/reference-transaction": `#!/bin/sh\n[ "$1" = ${when} ] && [ -n "$VICTIM" ] && grep -q ' ${ref}' && kill -s KILL -- "-$VICTIM"\nexit 0\n`,
});
/** This ticket never gets to these states. Other tests cut tickets off in them. */
const ELSEWHERE = [
  "fetching",
  "rebasing",
  "finishing_repair",
  "checking_push",
  "publishing",
  "updating_pull_request",
  "reading_new_goal",
  "judging_update",
  "moving_branch",
  "reading_feedback",
  "reading_comments",
  "reading_for_user",
  "revising",
  "finishing_revision",
];
const KILLS = [
  ...statesOf(readChart("ticket").root).flatMap(({ name, invoke }) =>
    invoke && !ELSEWHERE.includes(name) ? [[`in ${name}`, name, {}]] : [],
  ),
  ["when the branch is made", "", hook("committed", "refs/heads/loopcraft/a")],
  ["in the agent's repair", "turn", {}],
  ["just before the base moves", "", hook("prepared", "refs/heads/main")],
  ["just after the base has moved", "", hook("committed", "refs/heads/main")],
];

test.concurrent.for(KILLS)(
  "a ticket that is killed %s goes on, and does nothing twice",
  async ([, state, hooks], { expect }) => {
    const project = makeProject(world, { ...checked("! grep -q '<<<' list"), list: "start\n" });
    const { checkout } = await ticketsIn(project);
    await createTicket(checkout, { name: "a", goal: "Build it" });
    project.put({ ...hooks, notes: "mine\n" });
    const script = [resolve("tests/tickets/killed.ts"), project.dir];
    const life = (...args: string[]) =>
      once(
        spawn(resolve("node_modules/.bin/bun"), [...script, ...args], {
          env: world.env,
          detached: true,
          stdio: "inherit",
        }),
        "exit",
      );
    expect(await life(state)).toEqual([null, "SIGKILL"]);
    await until(
      "git has ended",
      () => project.git("status", "--porcelain") === "?? notes" && !project.read(".git/refs/heads/main.lock"),
    );
    expect(["start\n", "theirs\n", "ours\ntheirs\n"]).toContain(project.read("list"));
    expect(await life()).toEqual([0, null]);
    expect(readTicket(checkout, "a")).toMatchObject({ state: "landed" });
    expect(project.git("log", "--format=%s").split("\n").sort()).toEqual([
      "Do a",
      "Merge branch 'main' into loopcraft/a",
      "Mine",
      "start",
    ]);
    expect([project.read("list"), project.git("status", "--porcelain"), project.git("branch")]).toEqual([
      "ours\ntheirs\n",
      "?? notes",
      "* main",
    ]);
  },
);

const SHIPPED = readFileSync("machines/ticket.md", "utf8");
const flawsOf = (text: string) =>
  proveTicket(chartOf(readFrontmatter("ticket.md", text)))
    .map(({ message }) => message)
    .join("\n");

test("the ticket's chart has no flaw", () => expect(flawsOf(SHIPPED)).toBe(""));

test.for([
  ["lands unchecked", "onDone: judging_merge", "onDone: moving_base", /move_base needs merge_judged/],
  [
    "lands a red merge",
    "outcome(green), target: writing_history",
    "outcome(red), target: writing_history",
    /write_history needs merge_judged/,
  ],
  [
    "lands with an open flag",
    'guard: flags_open, target: "#idle"',
    'guard: held_up, target: "#idle"',
    /needs no_open_flag/,
  ],
  [
    "lands later commits unjudged",
    "outcome(ok), target: judging_commits",
    'outcome(ok), target: "#landing"',
    /judge_merge needs commits_judged/,
  ],
  [
    "pushes them unjudged",
    "outcome(ok), target: judging_commits",
    'outcome(ok), target: "#pushing"',
    /publish needs commits_judged/,
  ],
  ["lands work that was turned down", "target: rebasing", "target: judging_commits", /needs only_own_work/],
  ["pushes the base's commits unasked", "initial: checking_push", "initial: publishing", /publish needs push_checked/],
  ["lands out of turn", "initial: in_line", "initial: judging_merge", /move_base needs landing_lock/],
  [
    "moves a base that has moved",
    'outcome(stale), try_left] }, target: "#checking_branch"',
    "outcome(stale), try_left] }, target: moving_base",
    /move_base needs/,
  ],
  [
    "removes a worktree at once",
    "drop: { target: saving_work",
    "drop: { target: removing",
    /remove_worktree needs kept/,
  ],
  [
    "removes one that has not landed",
    'wants(land)] }, target: "#delivering" }',
    'wants(land)] }, target: "#saving_work" }',
    /needs may_remove/,
  ],
  [
    "pushes a revision unjudged",
    'from_pr, revision_left] }, target: "#checking_branch"',
    'from_pr, revision_left] }, target: "#pushing"',
    /needs commits_judged/,
  ],
  [
    "pushes a merge of the base unjudged",
    "initial: judging_update",
    "initial: moving_branch",
    /move_branch needs update_judged/,
  ],
  ["pushes in a sync", /wants\(watch\)/g, "wants(sync)", /update_pull_request needs may_push/],
  ["opens a pull request in a watch", "target: updating_pull_request", "target: publishing", /publish needs may_open/],
  [
    "fixes CI with no limit",
    "guard: ci_round_left, target: reading_feedback",
    "guard: checks_fail, target: reading_feedback",
    /read_feedback needs may_fix_ci/,
  ],
  ["does not count a round for CI", ", actions: count_ci_round", "", /revise needs ci_rounds_counted/],
  ["revises for ever", '"#checking_branch", actions: count_revision', '"#checking_branch"', /for ever/],
  ["repairs for ever", '"#repairing", actions: count_repair', '"#repairing"', /for ever/],
])("a chart that %s fails", ([, from, to, flaw]) => expect(flawsOf(SHIPPED.replace(from, to))).toMatch(flaw));
