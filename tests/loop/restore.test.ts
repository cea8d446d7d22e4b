import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { statesOf } from "../../src/chart/chart.ts";
import { activeNames } from "../../src/chart/value.ts";
import { AGENT_MARK } from "../../src/git/commits.ts";
import { plainChart } from "../../src/loop/chart.ts";
import { direct } from "../rig/direct.ts";
import { stateIn, stepCommits } from "../rig/story.ts";
import { useWorld } from "../rig/use-world.ts";
import { makeProject, type Project, projectAt, until } from "../rig/world.ts";

const world = useWorld();
const CONFIG = {
  checks: { test: "test ! -f broken" },
  review: true,
  onFailure: "rollback",
  maxAttempts: 1,
  mutants: 1,
};
const PLAN = [{ title: "One", check: "test -f 1.txt" }, { title: "Two" }];
const honest =
  (project: Project) =>
  ({ role, step }) => {
    if (role !== "work") return;
    rmSync(join(project.dir, "broken"), { force: true });
    project.put({ [`${step}.txt`]: "work\n", [`${step}.ignored`]: "" });
  };

/** The project as a kill would leave it now, once the dead process's lock has been cleared. */
function imageOf(project: Project) {
  const dir = mkdtempSync(join(world.root, "image-"));
  cpSync(project.dir, dir, {
    recursive: true,
    filter: (path) => !/loopcraft\.(lock|owner)$|loop-state\.json\./.test(path),
  });
  return projectAt(dir, world.env);
}

/** Takes a loop through every state, and keeps the project as a kill would leave it before and after each actor. */
async function crashImages() {
  const project = makeProject(world, { ".opencode/loopcraft.json": JSON.stringify(CONFIG), ".gitignore": "2.ignored" });
  const faults = {
    test: ["rate_limited", "", "rate_limited"],
    plan: ["rate_limited"],
    work: ["rate_limited", "broken"],
    review: ["rate_limited", "", "", "rate_limited"],
  };
  const { loops, chat, type, rest } = direct(
    project,
    PLAN,
    (task) => {
      const fault = faults[task.role].shift();
      if (fault === "rate_limited" || fault === "failed") return { kind: fault };
      if (fault === "blocked") return loops.loop.send({ type: "report", report: { status: fault, summary: "No." } });
      return fault ? project.put({ broken: "" }) : honest(project)(task);
    },
    () => (faults.test.shift() ? { kind: "rate_limited" } : undefined),
  );
  const images = new Map<string, Project>();
  const keep = (when: string) => {
    const { value, context } = stateIn(project).snapshot ?? {};
    // Until a new loop has saved, the file is the last one's.
    const name = context?.id === loops.loop?.snapshot.context.id && value && `${when} ${activeNames(value).at(-1)}`;
    if (name && !images.has(name)) images.set(name, imageOf(project));
  };
  loops.on("opened", (loop) => {
    // A change is announced before its save has begun, so the file still has the state whose actor has just ended.
    loop.on("changed", () => keep("after"));
    const save = loop.store.save.bind(loop.store);
    loop.store.save = () => save().then(() => keep("in"));
    // A state whose actor needs no save is stored only if it lasts. Here each lasts that long.
    const inTurn = loop.oneActorAtATime;
    loop.oneActorAtATime = (actor) => inTurn(() => loop.store.save().then(actor));
  });
  const impatiently = async () => {
    const name = () => activeNames(loops.loop.snapshot.value).at(-1);
    await until("a wait", () => !loops.loop.store.isHeld || (name().endsWith("delayed") && images.has(`in ${name()}`)));
    if (!loops.loop.store.isHeld) return;
    await type("pause");
    await type("resume");
    await impatiently();
  };
  await type("start", "Count\n\n- [ ] It counts to two");
  await impatiently();
  for (const _answer of ["that the tester has to wait with", "that it reads at once"]) {
    await chat(() => loops.loop.store.save());
    await impatiently();
  }
  await type("approve");
  await impatiently();
  await chat(() => project.put({ "1.txt": "from the chat\n" }));
  await rest();
  await type("resume");
  await impatiently();
  for (const command of ["rollback", "skip", "rollback", "stop"]) {
    await type(command, "2");
    await rest();
  }
  project.git("rm", "-q", "1.txt");
  project.git("commit", "-qm", "Begin again");
  project.put({ ".opencode/loopcraft.json": JSON.stringify({ ...CONFIG, onFailure: "skip", autoApprove: true }) });
  faults.work.push("broken");
  await type("start", "Count again");
  await rest();
  const commit = project.git("commit-tree", "-p", "HEAD^", "-m", "Elsewhere", "HEAD^^{tree}");
  const merge = { steps: [{ title: "Merge", merges: commit }] };
  faults.work.push("failed");
  for (const command of ["extend", "skip"]) {
    await type(command, "", merge);
    await rest();
  }
  faults.test.push("rate_limited");
  await type("extend", "", { steps: [], revision: "Count on" });
  await impatiently();
  project.put({ ".opencode/stages/never.md": "---\nat: end\nrun: exit 1\n---\n" });
  project.git("add", ".opencode/stages");
  project.git("commit", "-qm", "A stage");
  for (const command of ["extend", "approve"]) {
    await type(command, "", { steps: [] });
    faults.work.push("blocked");
    await rest();
  }
  return images;
}

test("a loop that is killed in any state runs nothing until resumed, and commits no step twice", async () => {
  const images = await crashImages();
  const passesThrough = ({ transitions }) => transitions.some(({ on, guard }) => on === "always" && !guard);
  const stored = statesOf(plainChart.root).filter((state) => state.states.length === 0 && !passesThrough(state));
  const wanted = [...stored.map(({ name }) => `in ${name}`), "after committing"];
  expect(wanted.filter((name) => !images.has(name))).toEqual([]);
  expect(stepCommits(images.get("after committing"))).toEqual([1]);

  for (const [name, project] of images) {
    const killed = stateIn(project);
    const { loops, type, rest, seen } = direct(project, PLAN, honest(project));
    await loops.current();
    const restored = stateIn(project);
    const lasts = ["awaiting_approval", "paused", "done", "stopped"].includes(killed.phase);
    if (lasts) expect({ ...restored, snapshot: {} }, name).toEqual({ ...killed, snapshot: {} });
    else if (name.endsWith("stopping")) expect(restored.phase, name).toBe("stopped");
    else expect(restored.reason.code, name).toBe("restart");
    expect(seen.mostAtOnce, name).toBe(0);

    // Some were killed over the attempt that fails, and pause once more for that.
    for (const command of ["resume", "approve", "resume"]) if (!(await rest()).hasTag("ended")) await type(command);
    const { context } = await rest();
    expect([name, stateIn(project).phase, seen.errors]).toEqual([
      name,
      restored.phase === "stopped" ? "stopped" : "done",
      [],
    ]);
    const sinceRollback = project.git("log", "--format=%B").split(/Loopcraft-Rollback|auto-backup/)[0];
    const committed = sinceRollback.match(/^Loopcraft-Step: \d+$/gm) ?? [];
    expect(committed, name).toEqual([...new Set(committed)]);
    for (const [index, { status }] of context.plan.steps.entries())
      expect(project.git("ls-files").includes(`${index + 1}.txt`), name).toBe(status === "done");
  }
}, 900_000);

test("a kill that comes before the end of a turn is saved loses no work, and no check runs before that save", async () => {
  const checks = { test: "grep '^  .phase' .opencode/loop-state.json > .git/seen" };
  const project = makeProject(world, { ".opencode/loopcraft.json": JSON.stringify({ checks, autoApprove: true }) });
  const plan = [{ title: "One" }];
  const first = direct(project, plan, ({ role }) => {
    if (role !== "work") return;
    project.put({ "1.txt": "work\n" });
    project.git("add", "1.txt");
    execFileSync("git", ["commit", "-qm", "By the agent"], { cwd: project.dir, env: { ...world.env, ...AGENT_MARK } });
  });
  let image: Project;
  let seen: string;
  first.loops.on("opened", (loop) => {
    // Only the saves that an actor waits for are made.
    loop.store.saveSoon = async () => {};
    loop.on("changed", ({ value }) => {
      if (activeNames(value).includes("inspecting")) image ??= imageOf(project);
      if (activeNames(value).includes("committing")) seen = project.read(".git/seen");
    });
  });
  await first.type("start", "Count");
  expect((await first.rest()).hasTag("done")).toBe(true);
  expect([stateIn(image).phase, seen]).toEqual(["executing", expect.stringContaining("verifying")]);

  const second = direct(image, plan, () => {});
  await second.type("resume");
  expect((await second.rest()).hasTag("done")).toBe(true);
  expect([stepCommits(image), image.git("show", "HEAD:1.txt")]).toEqual([[1], "work"]);
  expect(image.git("log", "--format=%s")).not.toContain("By the agent");
});
