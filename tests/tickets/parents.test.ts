// Work that the user has turned down never lands, and is never pushed, with a ticket that was built on it.
import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { useWorld } from "../rig/use-world.ts";
import { makeProject, writeAll } from "../rig/world.ts";
import { commit, GH, ownFile, ticketsIn, withForge } from "./rig.ts";

const world = useWorld();
writeAll(world.root, { "bin/gh": GH });
const CONFIG = { ".opencode/loopcraft.json": '{"checks": {"test": "true"}}' };

/** Runs the command that a message advises. It may stop at a conflict. */
function follow(project, message: string) {
  const [, command] = /`(git .+?)`/.exec(message);
  execFileSync("sh", ["-c", `${command} || true`], { env: project.env, stdio: "pipe" });
}

/** b comes after a. Each run of a writes another version of its file. */
async function chain(work = ownFile) {
  const project = makeProject(world, CONFIG);
  let version = 0;
  const rig = await ticketsIn(project, (turn) =>
    turn.name === "a" ? turn.tree.put({ "a.txt": `version ${++version}\n` }) : work(turn),
  );
  await rig.run("a");
  await rig.run("b", { after: ["a"] });
  return { ...rig, project, history: () => project.git("log", "-p", "main") };
}

test("a commit that the user makes just as a child is moved stays on its branch", async () => {
  const { give, run, land, project, tree } = await chain();
  await give("a", "drop");
  await run("a");
  await land("a");
  const onChange = ({ state }) => state === "rebasing" && !tree("b").read("mine") && commit(tree("b"), { mine: "1" });
  expect((await land("b", { onChange })).obstacle.message).toContain("It has commits of yours");
  expect(project.git("show", "loopcraft/b:mine")).toBe("1");
});

test("a commit that the user makes just as a landed ticket is removed is kept", async () => {
  const { land, project, tree } = await chain();
  const onChange = ({ state }) => state === "removing" && commit(tree("a"), { mine: "1" });
  const [ref] = /refs\/\S+(?=\.)/.exec((await land("a", { onChange })).notes.join("\n"));
  expect(project.git("show", `${ref}:mine`)).toBe("1");
});

test("a child waits while its parent is dropped, and is moved onto the one that replaces it", async () => {
  const { give, run, land, history, project, prompts } = await chain();
  await give("a", "drop");
  expect((await land("b")).obstacle.message).toMatch(/after a, which was dropped.*loopcraft queue/);
  await run("a");
  await land("a");
  const turns = prompts.length;
  const { state, remarks } = await land("b");
  expect([state, project.git("log", "--format=%s"), prompts.length]).toEqual(["landed", "Do b\nDo a\nstart", turns]);
  expect([history().includes("version 1"), project.git("show", `${/refs\/\S+(?=\.)/.exec(remarks[0])}:a.txt`)]).toEqual(
    [false, "version 1"],
  );
});

test("a child's commits are still its loop's if a hook has added to their messages", async () => {
  const { give, run, land, project } = await chain();
  project.put({ ".git/hooks/commit-msg": '#!/bin/sh\nprintf "\\nSee the wiki for more.\\n" >> "$1"\n' });
  await run("c", { after: ["a"] });
  await give("a", "drop");
  await run("a");
  await land("a");
  expect([(await land("c")).state, project.git("log", "--format=%s")]).toEqual(["landed", "Do c\nDo a\nstart"]);
});

test("a child waits if its parent was reset off the base, and goes on if that was only amended", async () => {
  const { land, history, project } = await chain();
  const { landed } = await land("a");
  project.git("reset", "-q", "--hard", "HEAD^");
  expect((await land("b")).obstacle.message).toContain("whose work is no longer on main");
  project.git("reset", "-q", "--hard", landed);
  project.put({ "a.txt": "amended\n" });
  project.git("commit", "-qa", "--amend", "--no-edit");
  expect([(await land("b")).state, history().includes("version 1")]).toEqual(["landed", false]);
});

test("a child whose work conflicts with the new parent says how to go on", async () => {
  const { give, run, land, tree, project } = await chain(({ tree }) => tree.put({ "a.txt": "changed by b\n" }));
  await give("a", "drop");
  await run("a");
  await land("a");
  follow(project, (await land("b")).obstacle.message);
  commit(tree("b"), { "a.txt": "resolved\n" }, "Resolve");
  expect([(await land("b")).state, project.git("log", "--format=%s")]).toEqual(["landed", "Resolve\nDo a\nstart"]);
});

test("a child is not pushed with a step that its parent has rolled back", async () => {
  const { send, project } = await chain();
  const origin = withForge(project);
  await send("a", "rollback");
  expect((await send("b", "pr")).outcome).toBe("waiting");
  await send("a", "resume");
  for (const name of ["a", "b"]) expect((await send(name, "pr")).outcome).toBe("ok");
  expect(origin.git("show", "loopcraft/b:a.txt")).toBe("version 2");
});

test("an amended base does not get its old commit back, and the repair of the merge is kept", async () => {
  const project = makeProject(world, { ...CONFIG, list: "" });
  const { run, land } = await ticketsIn(project, ({ step, tree }) =>
    tree.put({ list: step === 1 ? "ours\n" : "ours\ntheirs\n", new: "" }),
  );
  await run("a");
  commit(project, { list: "theirs\n", leak: "LEAK\n" });
  project.put({ new: "in the way\n" });
  expect((await land("a")).obstacle.message).toContain("in the way");
  project.git("clean", "-qf");
  project.git("rm", "-q", "leak");
  project.git("commit", "-q", "--amend", "--no-edit");
  expect([(await land("a")).state, project.read("list")]).toEqual(["landed", "ours\ntheirs\n"]);
  expect(project.git("log", "-p", "main")).not.toContain("LEAK");
});

test("a branch with a commit of the user's is moved only by the user", async () => {
  const project = makeProject(world, CONFIG);
  commit(project, { leak: "" });
  const { run, land, tree } = await ticketsIn(project);
  await run("a");
  const mine = commit(tree("a"), { mine: "" }, "By hand");
  project.git("reset", "-q", "--hard", "HEAD~");
  const { message } = (await land("a")).obstacle;
  expect(project.git("rev-parse", "loopcraft/a")).toBe(mine);
  follow(project, message);
  expect([(await land("a")).state, project.git("log", "--format=%s")]).toEqual(["landed", "By hand\nDo a\nstart"]);
});

test("a ticket that the user merged by hand and took off again keeps its work", async () => {
  const project = makeProject(world, CONFIG);
  const { run, land } = await ticketsIn(project);
  await run("a");
  project.git("merge", "-q", "loopcraft/a");
  project.git("reset", "-q", "--hard", "HEAD~");
  expect([(await land("a")).state, project.read("a.txt")]).toEqual(["landed", "a\n"]);
});
