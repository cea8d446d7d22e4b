// Landing by rebase and by squash.
import { expect, test } from "vitest";
import { rangeOf } from "../../src/commands/range.ts";
import { asMarkdown } from "../../src/loop/report/markdown.ts";
import { reportOf } from "../../src/loop/report/report.ts";
import { readTicket } from "../../src/tickets/store.ts";
import { useWorld } from "../rig/use-world.ts";
import { makeProject } from "../rig/world.ts";
import { commit, QUICK, ticketsIn } from "./rig.ts";

const world = useWorld();

test("where merge.ff is only, each step is replayed, and one last commit has the repair of a conflict", async () => {
  const project = makeProject(world, { ...QUICK, "list.txt": "start\n" });
  project.git("config", "merge.ff", "only");
  const files = [{ "list.txt": "ours\n" }, { "more.txt": "more\n" }, { "list.txt": "theirs\nours\n" }];
  const { run, land, loop } = await ticketsIn(project, ({ step, tree }) => tree.put(files[step - 1]), {}, 2);
  await run("a");
  commit(project, { "list.txt": "theirs\n" });
  expect((await land("a")).state).toBe("landed");
  expect(project.git("log", "--format=%s")).toBe(
    "chore(loopcraft): resolve the merge with main\nDo a 2\nDo a\nMine\nstart",
  );
  expect([project.read("list.txt"), project.git("show", "HEAD~2:list.txt")]).toEqual(["theirs\nours\n", "ours"]);
  const named = asMarkdown(reportOf(loop("a"))).match(/(?<=\*\* \()\w{7}/g);
  expect(named).toEqual(project.git("log", "-3", "--reverse", "--format=%h").split("\n"));
});

test("a squash has the ticket's title, goes through the commit-msg hook, and closes no issue", async () => {
  const project = makeProject(world, QUICK);
  const { run, land, loop, checkout } = await ticketsIn(
    project,
    ({ step, tree, loop }) => {
      tree.put({ [`${step}.txt`]: "x\n" });
      loop.send({ type: "report", report: { status: "done", summary: "Fixes #7, and resolves: acme/other#8" } });
    },
    {},
    2,
  );
  await run("a", { goal: "# Fix #9 for good\nMore" });
  expect(project.git("log", "-1", "--format=%b", "loopcraft/a")).toContain(
    "Fixes (see #7), and resolves: (see acme/other#8)",
  );
  project.put({ ".git/hooks/commit-msg": "#!/bin/sh\necho 'no type' >&2; exit 1\n" });
  expect((await land("a", { method: "squash" })).obstacle).toMatchObject({
    message: expect.stringContaining("no type"),
    next: [{ args: "--rebase" }],
  });
  project.put({ ".git/hooks/commit-msg": '#!/bin/sh\necho "Change-Id: 1" >> "$1"\n' });
  expect((await land("a", { method: "squash" })).state).toBe("landed");
  const { context } = loop("a");
  expect(project.git("log", "-1", "--format=%B")).toBe(
    `Fix (see #9) for good\n\n- Do a\n- Do a 2\n\nLoopcraft-Loop: ${context.id}\nChange-Id: 1`,
  );
  const { from, to } = await rangeOf(checkout, context, readTicket(checkout, "a"));
  expect([project.git("rev-list", "--count", "HEAD"), project.git("diff", "--name-only", from, to)]).toEqual([
    "2",
    "1.txt\n2.txt",
  ]);
});

test("after a squash, a child with a commit of the user's lands at no turn, and keeps that commit's author", async () => {
  const project = makeProject(world, { ".opencode/loopcraft.json": '{"checks": {"test": "true"}, "land": "rebase"}' });
  const { run, land, tree, prompts } = await ticketsIn(project, ({ name, tree }) =>
    tree.put({ "a.txt": `by ${name}\n` }),
  );
  await run("a");
  await run("b", { after: ["a"] });
  tree("b").git("commit", "-q", "--allow-empty", "-m", "By hand", "--author=Reviewer <reviewer@example.com>");
  const turns = prompts.length;
  await land("a", { method: "squash" });
  await land("b");
  expect([project.git("log", "--format=%s, %an"), project.read("a.txt"), prompts.length]).toEqual([
    "By hand, Reviewer\nDo b, Test\nBuild a, Test\nstart, Test",
    "by b\n",
    turns,
  ]);
});

test("a ticket that the user has squashed by hand is only tidied up", async () => {
  const project = makeProject(world, QUICK);
  const { run, land } = await ticketsIn(project);
  await run("a");
  project.git("merge", "-q", "--squash", "loopcraft/a");
  project.git("commit", "-qm", "By hand");
  expect([(await land("a", { method: "squash" })).state, project.git("log", "--format=%s")]).toEqual([
    "landed",
    "By hand\nstart",
  ]);
});
