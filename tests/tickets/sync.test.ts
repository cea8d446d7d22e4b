// `sync` with git alone: gh answers no query here.
import { join } from "node:path";
import { expect, test } from "vitest";
import { flagsOf } from "../../src/loop/ending.ts";
import { useWorld } from "../rig/use-world.ts";
import { makeProject, projectAt, writeAll } from "../rig/world.ts";
import { commit, GH, ownFile, QUICK, ticketsIn, withForge } from "./rig.ts";

const world = useWorld();
writeAll(world.root, { "bin/gh": GH });

async function withRemote(work = ownFile, files = {}) {
  const project = makeProject(world, { ...QUICK, ...files });
  const origin = withForge(project);
  origin.git("config", "receive.denyNonFastForwards", "true");
  project.git("clone", "-q", "../origin.git", "../other");
  const other = projectAt(join(project.dir, "../other"), world.env);
  /** Someone else works on a branch of the remote, and pushes it. */
  function elsewhere(branch: string, change: () => unknown) {
    other.git("fetch", "-q");
    other.git("switch", "-qC", branch, `origin/${branch}`);
    change();
    other.git("push", "-q", "origin", branch);
  }
  const squash = (name: string) =>
    elsewhere("main", () => {
      other.git("merge", "-q", "--squash", `origin/loopcraft/${name}`);
      other.git("commit", "-qm", `Squashed ${name}`);
    });
  return { ...(await ticketsIn(project, work)), project, origin, other, elsewhere, squash };
}

test("a squash is found although the base has changed its lines since, and what follows waits for the user's pull to land", async () => {
  const { run, send, sync, squash, elsewhere, other, project, land, tree } = await withRemote();
  await run("a");
  await send("a", "pr");
  squash("a");
  elsewhere("main", () => commit(other, { "a.txt": "changed since\n" }));
  expect(await sync()).toEqual({ a: "landed" });
  await run("b", { after: ["a"] });
  expect([tree("b").read("a.txt"), project.git("log", "--format=%s", "main")]).toEqual(["changed since\n", "start"]);
  expect((await land("b")).obstacle.message).toMatch(/landed on origin\/main.*Pull main/);
  project.git("pull", "-q");
  expect((await land("b")).state).toBe("landed");
});

test("pushed tickets that come after a squash get a merge at no turn, and their pull requests show only their own work", async () => {
  const { run, send, sync, squash, origin, project, prompts } = await withRemote(({ name, tree }) =>
    tree.put({ "a.txt": `by ${name}\n` }),
  );
  await run("a");
  await run("b", { after: ["a"] });
  await run("c", { after: ["b"] });
  for (const name of ["a", "b", "c"]) await send(name, "pr");
  const turns = prompts.length;
  squash("a");
  expect(await send("b", "pr")).toMatchObject({ outcome: "waiting", next: [{ command: "sync", loop: "a" }] });
  expect(await sync()).toEqual({ a: "landed", b: "idle", c: "idle" });
  for (const name of ["b", "c"]) expect((await send(name, "pr")).outcome).toBe("ok");
  expect(project.read("../asked").match(/^pr edit .*/gm)).toEqual([
    "pr edit https://forge.example/pull/1 --base=main --body-file=-",
    "pr edit https://forge.example/pull/1 --body-file=-",
  ]);
  expect([origin.git("diff", "main...loopcraft/b"), origin.git("diff", "loopcraft/b...loopcraft/c")]).toEqual([
    expect.stringMatching(/-by a\n\+by b$/),
    expect.stringMatching(/-by b\n\+by c$/),
  ]);
  squash("b");
  expect([await sync(), prompts.length]).toEqual([{ b: "landed", c: "idle" }, turns]);
});

test("the agent repairs only the real conflict of a child whose parent was squashed", async () => {
  const files = { a: { "a.txt": "by a\n" }, b: { "a.txt": "by b\n", "list.txt": "ours\n" } };
  const { run, send, sync, squash, elsewhere, other, prompts, tree } = await withRemote(({ name, step, tree }) =>
    tree.put(step === 1 ? files[name] : { "list.txt": "theirs\nours\n" }),
  );
  await run("a");
  await run("b", { after: ["a"] });
  await send("a", "pr");
  squash("a");
  elsewhere("main", () => commit(other, { "list.txt": "theirs\n" }));
  expect(await sync()).toEqual({ a: "landed", b: "idle" });
  expect(prompts.at(-1)).toContain("In conflict: list.txt. ");
  expect([tree("b").read("a.txt"), (await send("b", "pr")).outcome]).toEqual(["by b\n", "ok"]);
});

test("the base's own commits are not judged, an open flag stays open, and a revision then needs no approval", async () => {
  const stage = { ".opencode/stages/owner.md": "---\nfiles: '*.owned'\nsign_off: true\n---" };
  const { run, send, sync, elsewhere, other, origin, tree, loop, land } = await withRemote(
    ({ step, tree }) => tree.put({ [`${step}.txt`]: "" }),
    stage,
  );
  await run("a");
  commit(tree("a"), { "mine.owned": "" });
  elsewhere("main", () =>
    commit(other, {
      "theirs.owned": "",
      ".opencode/stages/README.md": "",
      ".opencode/prompts/rules.md": "Be brief.\n",
    }),
  );
  await sync();
  commit(tree("a"), { "later.txt": "" });
  await sync();
  expect([flagsOf(loop("a").context).length, tree("a").read("theirs.owned"), origin.git("branch")]).toEqual([
    1,
    "",
    "* main",
  ]);
  expect((await send("a", "revise", { text: "More" })).outcome).toBe("waiting");
  expect([loop("a").value, flagsOf(loop("a").context).length]).toEqual([{ ended: "done" }, 1]);
  expect((await land("a")).obstacle.message).toContain("commits of origin/main that your main lacks");
});

test("a sync that is killed just before the branch moves goes on as if it had not begun", async () => {
  const project = makeProject(world, QUICK);
  const { run, sync, tree, loop } = await ticketsIn(project);
  await run("a");
  commit(project, { "first.txt": "" });
  await sync();
  commit(project, { "second.txt": "" });
  await sync();
  tree("a").git("reset", "-q", "--hard", "HEAD~");
  expect([await sync(), tree("a").read("second.txt")]).toEqual([{ a: "idle" }, ""]);
  expect(loop("a").context.later.verdicts.flatMap(({ caveats }) => caveats)).toEqual([]);
});

test("a child takes its parent's new commits only once those have passed the gate", async () => {
  const { run, sync, tree } = await ticketsIn(makeProject(world, QUICK));
  await run("a");
  await run("b", { after: ["a"] });
  commit(tree("a"), { "mine.txt": "BROKEN\n" });
  expect([await sync(), tree("b").read("mine.txt")]).toEqual([
    { a: expect.stringContaining("The checks fail"), b: "idle" },
    undefined,
  ]);
  commit(tree("a"), { "mine.txt": "fixed\n" });
  await sync();
  expect(tree("b").read("mine.txt")).toBe("fixed\n");
});

test("with no remote the base is the user's own, and a branch with nothing in it has not landed", async () => {
  const project = makeProject(world, QUICK);
  const { run, sync, tree } = await ticketsIn(project);
  for (const name of ["picked", "emptied"]) await run(name);
  tree("emptied").git("reset", "-q", "--hard", "main");
  commit(project, { "mine.txt": "" });
  project.git("cherry-pick", "loopcraft/picked");
  expect([await sync(), tree("emptied").read("mine.txt")]).toEqual([{ picked: "landed", emptied: "idle" }, ""]);
});

test("a reviewer's commit is merged with a revision that was not pushed yet, and a rewritten branch is left alone", async () => {
  const { run, send, sync, elsewhere, other, origin, tree } = await withRemote(({ step, tree }) =>
    tree.put({ [`${step}.txt`]: "" }),
  );
  await run("a");
  await send("a", "pr");
  await send("a", "revise", { text: "More" });
  elsewhere("loopcraft/a", () => commit(other, { "suggested.txt": "" }));
  expect((await send("a", "pr")).outcome).toBe("ok");
  expect(origin.git("ls-tree", "--name-only", "loopcraft/a")).toContain("1.txt\n2.txt\nsuggested.txt");
  const tip = tree("a").git("rev-parse", "HEAD");
  origin.git("update-ref", "refs/heads/loopcraft/a", "loopcraft/a~2");
  expect([await sync(), tree("a").git("rev-parse", "HEAD")]).toEqual([
    { a: expect.stringContaining("was rewritten") },
    tip,
  ]);
  expect((await send("a", "pr")).outcome).toBe("waiting");
});

test("on a branch that the user has pushed by hand, a reviewer's commit is taken in, and one that was amended away is not", async () => {
  const { run, send, elsewhere, other, tree, project, land } = await withRemote(({ step, tree }) =>
    tree.put({ [`${step}.txt`]: "" }),
  );
  await run("a");
  project.git("push", "-q", "origin", "loopcraft/a");
  elsewhere("loopcraft/a", () => commit(other, { "suggested.txt": "" }));
  await send("a", "revise", { text: "More" });
  commit(tree("a"), { "mistake.txt": "" });
  project.git("push", "-q", "origin", "loopcraft/a");
  tree("a").git("reset", "-q", "--hard", "HEAD~");
  await land("a");
  expect(project.git("ls-files", "*.txt")).toBe("1.txt\n2.txt\nsuggested.txt");
});
