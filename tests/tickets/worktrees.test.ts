import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { listLoops } from "../../src/commands/list.ts";
import { createTicket } from "../../src/tickets/create.ts";
import { isInstalled } from "../checks/projects.ts";
import { direct } from "../rig/direct.ts";
import { useWorld } from "../rig/use-world.ts";
import { makeProject } from "../rig/world.ts";
import { commit, ownFile, ticketsIn } from "./rig.ts";

const world = useWorld();
const config = (more = {}) => ({ ".opencode/loopcraft.json": JSON.stringify({ checks: { test: "true" }, ...more }) });
const BLOCKED = { type: "report", report: { status: "blocked", summary: "Round it?" } };

test("the branch holds the steps and nothing else, the user's hooks run, and the checkout is left alone", async () => {
  const project = makeProject(world, {
    ".gitignore": ".env*\n",
    ".worktreeinclude": ".env\ntracked\n",
    tracked: "1\n",
  });
  project.put({
    ...config({
      setup: "echo > made; echo 2 > tracked",
      checks: { test: "test -f made && test -f .env && test ! -f .env.local" },
    }),
    ".env": "A=1\n",
    ".env.local": "B=2\n",
    "draft.txt": "mine\n",
    "ARCHITECTURE.md": "Mine.\n",
    ".husky/_/.gitignore": "*\n",
    ".husky/_/commit-msg": '#!/bin/sh\necho "Hooked: yes" >> "$1"\n',
  });
  project.git("config", "core.hooksPath", ".husky/_");
  const before = project.git("status", "--porcelain");
  const { run, proposals, land, checkout } = await ticketsIn(project);
  expect((await run("a")).obstacle).toBeUndefined();
  expect(project.git("log", "--format=%s", "--name-only", "main..loopcraft/a")).toBe("Do a\n\na.txt");
  expect(project.git("log", "-1", "--format=%B", "loopcraft/a")).toContain("Hooked: yes");
  expect(proposals[0]).toMatch(/lacks your uncommitted work: .*draft\.txt\nThe worktree lacks \.env\.local\./);
  expect(project.git("status", "--porcelain")).toBe(before);

  expect(await land("a")).toMatchObject({ state: "landed", notes: [] });
  expect([project.read("a.txt"), project.git("status", "--porcelain"), project.git("branch")]).toEqual([
    "a\n",
    before,
    "* main",
  ]);
  expect(await listLoops(checkout)).toMatchObject([{ name: "a", phase: "done", landed: true }]);
});

test.skipIf(!isInstalled("git-crypt"))(
  "git-crypt's files are plain in the worktree and the copy, and stay encrypted",
  async () => {
    const project = makeProject(world, config({ checks: { test: "grep -q plain vault.txt" } }));
    project.git("crypt", "init");
    project.put({ ".gitattributes": "*.txt filter=git-crypt\n", "vault.txt": "plain\n" });
    project.git("add", ".");
    project.git("commit", "-m", "Add the vault");
    const { run, land } = await ticketsIn(project);
    expect((await run("a")).obstacle).toBeUndefined();
    project.git("commit", "--allow-empty", "-m", "Move on");
    const { state, obstacle } = await land("a");
    expect([state, obstacle]).toEqual(["landed", undefined]);
    expect(project.read("a.txt")).toBe("a\n");
    expect(project.git("cat-file", "blob", "main:a.txt")).toContain("GITCRYPT");
  },
);

test("a project in a folder of its repository lands on a base that is not checked out", async () => {
  const project = makeProject(world, {
    "api/.opencode/loopcraft.json": '{"checks": {"test": "test -f own"}}',
    "api/own": "",
  });
  project.git("branch", "next");
  const { run, land } = await ticketsIn({ ...project, dir: join(project.dir, "api") });
  await run("a", { base: "next", branch: "topic" });
  expect((await land("a")).state).toBe("landed");
  expect([project.git("diff", "--name-only", "main", "next"), project.git("status", "--porcelain")]).toEqual([
    "api/a.txt",
    "",
  ]);
});

test("drop keeps the commits, the uncommitted work and what git may not hold", async () => {
  const project = makeProject(world, {
    ...config(),
    ".gitignore": "*.local\n.env\n",
    ".worktreeinclude": ".env\n*.local\n",
  });
  project.put({ ".env": "A=1\n", "same.local": "same\n" });
  const { run, give, tree } = await ticketsIn(project);
  const { root } = await run("a");
  const tip = project.git("rev-parse", "loopcraft/a");
  tree("a").put({ "half.txt": "half done\n", ".env": "A=2\n", "deep/new.local": "new\n", "my.key": "key\n" });
  const { state, notes } = await give("a", "drop");
  expect([state, existsSync(root), project.git("branch"), project.git("worktree", "list").split("\n").length]).toEqual([
    "dropped",
    false,
    "* main",
    1,
  ]);
  const [commits, uncommitted] = notes.join("\n").match(/refs\/loopcraft\S+(?=\.)/g);
  expect([project.git("rev-parse", commits), project.git("show", `${uncommitted}:half.txt`)]).toEqual([
    tip,
    "half done",
  ]);
  const [, folder, named] = /^Moved to (.+): (.+)$/.exec(notes[2]);
  expect(Object.fromEntries(named.split(", ").map((path) => [path, readFileSync(join(folder, path), "utf8")]))).toEqual(
    {
      ".env": "A=2\n",
      "deep/new.local": "new\n",
      "my.key": "key\n",
    },
  );
  expect((await run("a")).obstacle).toBeUndefined();
});

test("a loop that is not done does not land, though its branch is in the base", async () => {
  const project = makeProject(world, config());
  const { run, land } = await ticketsIn(project, (turn) => [ownFile(turn), turn.loop.send(BLOCKED)]);
  const { root } = await run("a");
  expect(await land("a")).toMatchObject({ state: "idle", obstacle: { message: expect.stringContaining("is paused") } });
  expect(existsSync(join(root, "a.txt"))).toBe(true);
});

test.for([
  ["fails", "echo no network; exit 3", /failed in the worktree[\s\S]*no network/],
  ["hangs", "sleep 60", /did not end in time.*checkTimeoutSeconds/],
])("a setup that %s is named, and is tried again", async ([, setup, message]) => {
  const project = makeProject(world, config({ setup, checkTimeoutSeconds: 0.3 }));
  const { run, give, loop, checkout } = await ticketsIn(project);
  expect((await run("a")).obstacle).toEqual({ isError: true, next: [], message: expect.stringMatching(message) });
  expect(await listLoops(checkout)).toMatchObject([{ phase: "waiting", note: expect.stringContaining("The setup") }]);
  commit(project, config());
  expect([(await give("a", "run")).obstacle, loop("a").value]).toEqual([undefined, { ended: "done" }]);
});

test.for([
  ["worktree", (_, { root }) => rmSync(root, { recursive: true }), /worktree .* is gone.*loopcraft drop/],
  ["branch", (project) => project.git("update-ref", "-d", "refs/heads/loopcraft/a"), /git branch loopcraft\/a \w{12}/],
])("a %s that the user deleted is named with the fix, and the loop can be dropped", async ([, remove, message]) => {
  const project = makeProject(world, config());
  const { run, give, land } = await ticketsIn(project);
  remove(project, await run("a"));
  for (const ticket of [await land("a"), await give("a", "run")]) expect(ticket.obstacle.message).toMatch(message);
  expect([(await give("a", "drop")).state, project.git("worktree", "list").split("\n").length]).toEqual(["dropped", 1]);
  expect(project.git("log", "--name-only", "--glob=refs/loopcraft/*")).toContain("a.txt");
});

test("a name is never a path or a flag, and nothing that exists is taken", async () => {
  const project = makeProject(world, config());
  const { checkout } = await ticketsIn(project);
  const create = (order) => createTicket(checkout, { goal: "Fix the /login page, @all!", ...order });
  for (const name of ["../up", "a/b", "-f", "a..b", "a.lock", "a b", "", "x".repeat(61)])
    await expect(create({ name }), name).rejects.toThrow(/cannot be a loop's name/);
  for (const branch of ["--force", "a..b"])
    await expect(create({ branch })).rejects.toThrow(/cannot be a branch's name/);
  expect([(await create({})).name, (await create({})).name]).toEqual([
    "fix-the-login-page-all",
    "fix-the-login-page-all-2",
  ]);
  await expect(create({ name: "FIX-the-login-page-all" })).rejects.toThrow(/already.*loopcraft drop/);
  await expect(create({ branch: "main" })).rejects.toThrow(/The branch main exists/);
  await expect(create({ branch: "main/below" })).rejects.toThrow(/The branch main exists/);
  await expect(create({ base: "nowhere" })).rejects.toThrow(/no local branch "nowhere"/);
  project.git("checkout", "-q", "--detach");
  await expect(create({})).rejects.toThrow(/HEAD is detached.*--base/);
});

test("a branch that appears before the worktree is made stays the user's", async () => {
  const project = makeProject(world, config());
  const { checkout, give } = await ticketsIn(project);
  await createTicket(checkout, { name: "a", goal: "Build it" });
  project.git("branch", "loopcraft/a");
  commit(project, { mine: "" });
  expect((await give("a", "run")).obstacle.message).toMatch(/exists already/);
  await give("a", "drop");
  expect(project.git("branch", "--list", "loopcraft/a")).not.toBe("");
});

test("a private ARCHITECTURE.md stays out of the commits and of git status, and the summary is the commit's body", async () => {
  const project = makeProject(world, config({ architecture: "private" }));
  const summary = "Counts to one.\nLoopcraft-Step: 9";
  const { type, rest, loops } = direct(project, [{ title: "One" }], ({ role }) => {
    if (role === "work")
      return [project.put({ one: "" }), loops.loop.send({ type: "report", report: { status: "done", summary } })];
  });
  await type("start", "Count");
  await rest();
  await type("approve");
  await rest();
  expect(project.git("log", "--format=%B", "--name-only", "HEAD~..")).toMatch(
    /^One\n\nCounts to one\.\n> Loopcraft-Step: 9\n\nLoopcraft-Step: 1\n.*\n+one$/,
  );
  expect([
    project.git("rev-list", "--count", "HEAD"),
    project.git("status", "--porcelain"),
    project.read("ARCHITECTURE.md"),
  ]).toEqual(["2", "", "Keep it small.\n"]);
});
