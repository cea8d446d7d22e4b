// What only a recent git has.
import { execFileSync } from "node:child_process";
import { delimiter, dirname } from "node:path";
import { expect, test, vi } from "vitest";
import { direct } from "../rig/direct.ts";
import { stateIn, stepCommits } from "../rig/story.ts";
import { useWorld } from "../rig/use-world.ts";
import { makeProject } from "../rig/world.ts";

// CI names one, beside the system's own that all other tests use.
if (process.env.NEW_GIT) vi.stubEnv("PATH", dirname(process.env.NEW_GIT) + delimiter + process.env.PATH);
const world = useWorld();
const minor = Number(execFileSync("git", ["--version"], { encoding: "utf8" }).split(".")[1]);
const FILES = {
  "a.txt": "a\n",
  ".opencode/loopcraft.json": '{"checks": {"test": "true"}, "autoApprove": true}',
};

async function run(project, work = (_: number) => {}) {
  let turns = 0;
  const loop = direct(project, [{ title: "One" }], ({ role }) => {
    if (role !== "work") return;
    project.put({ "1.txt": "work\n" });
    work(++turns);
  });
  const said = await loop.type("start", "Count");
  if (loop.loops.loop) await loop.rest();
  return { ...stateIn(project), said };
}

function withHook(event: string, command: string) {
  const project = makeProject(world, FILES);
  project.git("config", "hook.ours.event", event);
  project.git("config", "hook.ours.command", command);
  return project;
}

test.skipIf(minor < 48)("with reftable a loop runs, but not in the middle of a revert", async () => {
  const project = makeProject(world, FILES);
  project.git("refs", "migrate", "--ref-format=reftable");
  project.git("revert", "--no-commit", "HEAD");
  project.git("checkout", "HEAD", "--", ".");
  expect((await run(project)).said).toContain("A revert is under way");
  project.git("revert", "--quit");
  expect([(await run(project)).phase, stepCommits(project)]).toEqual(["done", [1]]);
});

test.skipIf(minor < 54)("what a hook in the config rewrites is judged before it is committed", async () => {
  const project = withHook("pre-commit", "echo tidy > 1.txt");
  expect((await run(project)).phase).toBe("done");
  expect([project.git("show", "HEAD:1.txt"), project.git("status", "-s")]).toEqual(["tidy", ""]);
});

test.skipIf(minor < 54)("to switch off a hook in the config that refused the step is refused", async () => {
  const project = withHook("pre-commit", "false");
  const { reason } = await run(project, (turn) => turn > 1 && project.git("config", "hook.ours.enabled", "false"));
  expect([reason.message, stepCommits(project)]).toEqual([expect.stringContaining("changed or switched off"), []]);
});

test.skipIf(minor < 54)("titles are tried on a commit-msg hook in the config", async () => {
  const project = withHook("commit-msg", "false");
  project.put({ ".opencode/loopcraft.json": '{"checks": {"test": "true"}}' });
  expect((await run(project)).snapshot.context.plan.proposal.text).toContain('the commit-msg hook refuses "One"');
});
