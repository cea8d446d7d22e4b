import { join } from "node:path";
import { expect, test } from "vitest";
import { useWorld } from "../rig/use-world.ts";
import { makeProject, projectAt, writeAll } from "../rig/world.ts";
import { commit, GH, ownFile, ticketsIn, withForge } from "./rig.ts";

const world = useWorld();
writeAll(world.root, { "bin/gh": GH });
const CONFIG = { ".opencode/loopcraft.json": '{"checks": {"test": "true"}}' };
const OWNER = { ".opencode/stages/owner.md": "---\nfiles: owned\nsign_off: true\n---" };

test("pr pushes one branch, never with force, and aims at the branch that it comes after", async () => {
  const project = makeProject(world, { ...CONFIG, ".gitignore": ".env\n", ".worktreeinclude": ".env\n" });
  project.put({ ".env": "TOKEN=hunter2-hunter2\n" });
  const { run, send, tree } = await ticketsIn(project);
  await run("a", { goal: "# Use hunter2-hunter2\nMore" });
  await run("b", { after: ["a"] });
  expect(await send("a", "pr")).toMatchObject({
    outcome: "refused",
    text: expect.stringMatching(/no remote.*git remote add/),
  });
  const origin = withForge(project);
  project.git("tag", "-am", "Mine", "v1");
  project.git("config", "push.followTags", "true");
  expect(await send("b", "pr")).toMatchObject({ outcome: "waiting", next: [{ command: "pr", loop: "a" }] });
  expect(await send("a", "pr")).toMatchObject({ outcome: "ok", text: "Pull request: https://forge.example/pull/1" });
  expect(origin.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/loopcraft/a\nrefs/heads/main");
  expect(project.read("../asked")).toMatch(
    /^pr create --head=loopcraft\/a --base=main --title=Use \[secret\] --body-file=-\n[\s\S]*Do a/,
  );
  expect(project.read("../asked")).not.toContain("hunter2");
  await send("b", "pr");
  expect(project.read("../asked")).toContain("--base=loopcraft/a ");
  tree("b").git("commit", "-q", "--amend", "-m", "Rewritten");
  expect(await send("b", "pr")).toMatchObject({
    outcome: "waiting",
    text: expect.stringContaining("never pushes with force"),
  });
  project.put({ ".git/hooks/pre-push": `#!/bin/sh\necho "error in $(git ls-files '*ignore')"; exit 1\n` });
  expect((await send("a", "pr")).text).toMatch(/error in \.gitignore/);
});

test("it names the base's commits that the remote lacks, and pushes them only when told to", async () => {
  const project = makeProject(world, CONFIG);
  const origin = withForge(project);
  commit(project, { shared: "" }, "Pushed from elsewhere");
  origin.git("fetch", "-q", project.dir, "main:main");
  commit(project, { diary: "" }, "My diary");
  const { run, send } = await ticketsIn(project);
  await run("a");
  const { outcome, text } = await send("a", "pr");
  expect([outcome, text.match(/^- \w+ (.*)/gm).length, origin.git("branch")]).toEqual(["waiting", 1, "* main"]);
  expect(text).toContain("My diary");
  expect((await send("a", "pr", { includeBase: true })).outcome).toBe("ok");
});

test("a reviewer's commit is taken in and judged, and the pull request is told of its flag", async () => {
  const project = makeProject(world, { ...CONFIG, ...OWNER });
  withForge(project);
  const { run, send } = await ticketsIn(project);
  await run("a");
  await send("a", "pr");
  project.git("clone", "-q", "-b", "loopcraft/a", "../origin.git", "../reviewer");
  const reviewer = projectAt(join(project.dir, "../reviewer"), world.env);
  commit(reviewer, { owned: "x\n" }, "A suggestion");
  reviewer.git("push", "-q");
  expect((await send("a", "pr")).outcome).toBe("ok");
  expect(project.read("../asked")).toMatch(
    /^pr edit[\s\S]*needs a sign-off[\s\S]*A suggestion[\s\S]*^pr ready \S+ --undo/m,
  );
  expect((await send("a", "land")).outcome).toBe("waiting");
});

test("a loop that runs meanwhile does not warn of the push", async () => {
  const project = makeProject(world, CONFIG);
  withForge(project);
  const { run, send, loop } = await ticketsIn(project, async (turn) => {
    if (turn.name === "b") await send("a", "pr");
    ownFile(turn);
  });
  await run("a");
  await run("b");
  expect([project.read("../opened"), loop("b").context.workspace.notes]).toEqual(["--head=loopcraft/a\n", []]);
});
