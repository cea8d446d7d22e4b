// Commits that reach a ticket's branch after its loop has ended.
import { expect, test } from "vitest";
import { flagsOf } from "../../src/loop/ending.ts";
import { asMarkdown } from "../../src/loop/report/markdown.ts";
import { maskedReport } from "../../src/loop/report/report.ts";
import { Workspace } from "../../src/workspace/workspace.ts";
import { ON_BUN, RED, source, testOf } from "../rig/calculator.ts";
import { useWorld } from "../rig/use-world.ts";
import { makeProject } from "../rig/world.ts";
import { commit, ticketsIn } from "./rig.ts";

const world = useWorld();
const ADD = ON_BUN["test/add.test.js"];
const TOKEN = `ghp_${"aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"}`;
const BENT = {
  "src/add.js": source("add", "0"),
  "test/add.test.js": ADD.replace("assert.equal(add(8, 2), 10)", "assert.ok(true)"),
};

async function finished(files = {}, work = undefined) {
  const project = makeProject(world, { ...ON_BUN, ...files });
  const rig = await ticketsIn(project, work);
  await rig.run("a");
  const report = async () =>
    asMarkdown(
      await maskedReport(
        rig.loop("a"),
        new Workspace({ ...rig.checkout, dir: rig.tree("a").dir, root: rig.tree("a").dir }, "a"),
      ),
    );
  const flags = () => flagsOf(rig.loop("a").context).map(({ rule, file }) => `${rule} ${file}`);
  return { ...rig, project, branch: rig.tree("a"), report, flags, turns: rig.prompts.length };
}

test("a bent test is a flag that costs no turn, and lands once it is accepted", async () => {
  const { project, branch, send, flags, report, prompts, turns } = await finished();
  commit(branch, BENT, "Tidy");
  expect(await report()).toMatch(/has not passed the gate: \w+ Tidy[\s\S]*The final checks ran before/);
  expect(await send("a", "land")).toMatchObject({
    outcome: "waiting",
    text: expect.stringContaining("Flag on a commit after the end: test/add.test.js"),
  });
  expect([flags(), project.git("log", "--format=%s")]).toEqual([["test-weakened test/add.test.js"], "start"]);
  expect(await report()).not.toContain("The final checks pass");
  await send("a", "approve");
  expect(await report()).toMatch(/After the end: Accepted by you[\s\S]*After the loop's end: \w{7} Tidy/);
  expect([(await send("a", "land")).outcome, project.read("src/add.js"), prompts.length]).toEqual([
    "ok",
    BENT["src/add.js"],
    turns,
  ]);
});

test.for([
  ["another commit", (branch) => branch.git("revert", "--no-edit", "HEAD")],
  ["a reset", (branch) => branch.git("reset", "-q", "--hard", "HEAD^")],
])("a skipped test is a flag, which goes when %s takes the skip out", async ([, undo]) => {
  const { branch, land, flags } = await finished();
  commit(branch, { "test/add.test.js": ADD.replace('test("add', 'test.skip("add') });
  expect([(await land("a")).state, flags()]).toEqual([
    "idle",
    expect.arrayContaining(["test-skipped test/add.test.js"]),
  ]);
  undo(branch);
  expect([(await land("a")).state, flags()]).toEqual(["landed", []]);
});

test("a commit that breaks a test cannot be accepted, even if that test fails on the base", async () => {
  const { branch, send, prompts, turns } = await finished({ "src/add.js": RED["src/add.js"] }, ({ tree }) =>
    tree.put({ "src/add.js": ON_BUN["src/add.js"] }),
  );
  commit(branch, { "src/add.js": source("add", "0") }, "Break it");
  for (const _ of [1, 2]) {
    expect(await send("a", "land")).toMatchObject({
      outcome: "waiting",
      text: expect.stringMatching(/Break it[\s\S]*The checks fail[\s\S]*add of 8 and 2/),
    });
    expect((await send("a", "approve")).outcome).toBe("refused");
  }
  expect(prompts.length).toBe(turns);
});

test("a secret stops the landing until no commit has it, in a file or in a message", async () => {
  const { branch, land } = await finished();
  commit(branch, { "config.js": `export const token = "${TOKEN}";\n` }, "Configure");
  commit(branch, { "config.js": "export const token = process.env.TOKEN;\n" }, `Remove ${TOKEN}`);
  const { message } = (await land("a")).obstacle;
  expect(message).toMatch(/Configure: config\.js:1: .*secret[\s\S]*Its message holds a secret/);
  expect(message).not.toContain(TOKEN);
  branch.git("reset", "-q", "--soft", "HEAD~2");
  branch.git("commit", "-qm", "Configure");
  expect((await land("a")).state).toBe("landed");
});

test("an amend is judged, and what a rebase brings from the base is not", async () => {
  const { project, branch, land, flags } = await finished({ "test/other.test.js": testOf("add", 10) });
  project.git("rm", "-q", "test/other.test.js");
  project.git("commit", "-qm", "One test is enough");
  branch.git("rebase", "-q", "main");
  branch.put(BENT);
  branch.git("commit", "-qa", "--amend", "--no-edit");
  expect([(await land("a")).state, flags()]).toEqual(["idle", ["test-weakened test/add.test.js"]]);
  branch.put({ "src/add.js": ON_BUN["src/add.js"], "test/add.test.js": ADD });
  branch.git("commit", "-qa", "--amend", "--no-edit");
  expect([(await land("a")).state, project.git("log", "--format=%s")]).toEqual([
    "landed",
    "Do a\nOne test is enough\nstart",
  ]);
});

test("the user's stages judge them too, and a rewritten branch is repaired with no new approval", async () => {
  const stages = {
    ".opencode/stages/security.md": "---\nfiles: auth/**\n---\nLook for holes.",
    ".opencode/stages/todo.md": '---\nrun: "! git grep -q TODO -- auth"\n---',
    ".opencode/stages/owner.md": "---\nfiles: auth/**\nsign_off: true\n---",
  };
  const { project, branch, send, flags, reviews, prompts } = await finished(stages, ({ step, tree }) =>
    tree.put({ list: step === 1 ? "ours\n" : "both\n" }),
  );
  branch.put({ "auth/login.txt": "TODO\n" });
  branch.git("add", "auth");
  branch.git("commit", "-q", "--amend", "--no-edit");
  reviews.push("- It lets anyone in.\nVERDICT: FAIL");
  expect((await send("a", "land")).outcome).toBe("waiting");
  expect([flags(), prompts.at(-1)]).toEqual([
    ["owner auth/login.txt", "security undefined", "todo undefined"],
    expect.stringMatching(/Look for holes[\s\S]*\+TODO/),
  ]);
  await send("a", "approve");
  branch.git("rm", "-qr", "auth");
  branch.git("commit", "-qm", "Not yet");
  commit(project, { list: "theirs\n" });
  await send("a", "land");
  await send("a", "approve");
  expect([(await send("a", "land")).outcome, project.read("list")]).toEqual(["ok", "both\n"]);
});
