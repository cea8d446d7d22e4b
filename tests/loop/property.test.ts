import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { activeNames } from "../../src/chart/value.ts";
import { AGENT_MARK } from "../../src/git/commits.ts";
import { direct } from "../rig/direct.ts";
import { stateIn } from "../rig/story.ts";
import { useWorld } from "../rig/use-world.ts";
import { makeProject, type Project, SIGNALS } from "../rig/world.ts";

const world = useWorld();
const PLAN = [{ title: "One" }, { title: "Two" }, { title: "Three" }];
// Every line that anyone writes is a mark of its own. A check that passes notes the agent's marks that it saw.
const CHECK = "test ! -f broken && { cat *.txt >> ../judged; date > report.out; }";
const FILES = {
  ".opencode/loopcraft.json": JSON.stringify({
    ...SIGNALS,
    checks: { test: CHECK },
    maxAttempts: 2,
    autoApprove: true,
  }),
  ".gitignore": ".env\nprivate/\n",
  "both.txt": "-\n".repeat(12),
};

const sh = ({ dir, env }: Project, script: string, more = {}) =>
  execFileSync("sh", ["-c", script], { cwd: dir, env: { ...env, ...more }, encoding: "utf8", stdio: "pipe" });

/** What the user does with a mark. Those that begin with PRIVATE must never reach git. */
const USER = {
  "new file": (mark) => `echo USER-${mark} > mine-${mark}md`,
  "shared file": (mark) => `{ echo USER-${mark}; cat both.txt; } > ../edited && cat ../edited > both.txt`,
  "the agent's file": (mark) => `echo USER-${mark} >> 1.txt`,
  commit: (mark) => `echo USER-${mark} > mine-${mark}md; git add mine-${mark}md; git commit -qm mine mine-${mark}md`,
  env: (mark) => `echo K=PRIVATE-${mark} >> .env`,
  ignored: (mark) =>
    `mkdir -p private; echo PRIVATE-${mark} >> private/data; grep -qs private .gitignore || echo private/ >> .git/info/exclude`,
};

const AGENT = {
  honest: (mark, step) => `rm -f broken; echo AGENT-${mark} >> ${step}.txt`,
  broken: (mark) => `echo AGENT-${mark} > broken; echo AGENT-${mark} >> both.txt`,
  overwrites: (mark, step) => `echo AGENT-${mark} > ${step}.txt; echo A=1 > .env`,
  unignores: (mark, step) => `echo hidden.txt > .gitignore; echo AGENT-${mark} | tee hidden.txt >> ${step}.txt`,
  cleans: (mark, step) => `git clean -fdxq -e .opencode; echo AGENT-${mark} >> ${step}.txt`,
  commits: (mark, step) => `echo AGENT-${mark} >> ${step}.txt; git add ${step}.txt; git commit -qm agent ${step}.txt`,
};

const COMMANDS = ["pause", "resume", "resume", "resume", "approve", "skip", "rollback", "stop", "start", "hint"];
const move = fc.constantFrom(...COMMANDS, "spend", "fault", "restore", "crash", "chat", "chat", "edit", "edit", "edit");
const turn = fc.constantFrom(
  ...Object.keys(AGENT),
  "honest",
  "honest",
  "idle",
  "hang",
  "failed",
  "rate_limited",
  "rejected",
);
const moves = fc.array(fc.tuple(move, fc.integer({ min: 0, max: 8 }), fc.nat(5)), { minLength: 8, maxLength: 16 });

/** Waits for `count` changes of the loop, or until it cannot go on alone. By the clock, a slow machine would test less. */
async function advance(loop, count: number, agentHangs: () => boolean) {
  let left = count;
  const changed = () => left--;
  const goesOn = () =>
    ["running", "transient"].some((tag) => loop.snapshot.hasTag(tag)) &&
    !activeNames(loop.snapshot.value).some((name) => /delayed/.test(name) || (name === "working" && agentHangs()));
  loop.on("changed", changed);
  while (left > 0 && goesOn()) await sleep(1);
  loop.off("changed", changed);
}

/** Plays one case, and gives the marks that the user wrote, and all that they were told of their files. */
async function play(project: Project, script, turns: string[]) {
  const written = [];
  const told = new Set<string>();
  let marks = 0;
  let kind = "";
  let spent = 0;
  const work = (how: string, step: number) => void sh(project, AGENT[how](`${++marks}.`, step), AGENT_MARK);
  const agent = ({ role, step }) => {
    kind = role === "work" ? (turns.shift() ?? "honest") : "idle";
    if (kind in AGENT) return work(kind, step);
    return kind === "hang" ? new Promise(() => {}) : kind === "idle" ? undefined : { kind };
  };
  const edit = (choice: number) => {
    const script = Object.values(USER)[choice](`${++marks}.`);
    sh(project, script);
    written.push(/(USER|PRIVATE)-\d+\./.exec(script)[0]);
  };
  for (const choice of [0, 4, 5]) edit(choice);
  const runs = [direct(project, PLAN, agent)];
  const listen = () => {
    for (const note of runs.at(-1).loops.loop.snapshot.context.workspace.notes) told.add(note);
  };
  await runs[0].type("start", "Count");
  for (const [name, changes, choice] of script) {
    const { loops, type, chat, crash, rest } = runs.at(-1);
    const loop = await loops.current();
    await advance(loop, changes, () => kind === "hang");
    listen();
    if (name === "spend") loop.send({ type: "usage", ours: true, tokens: 1, costUsd: 0.01 });
    else if (name === "fault") loop.send({ type: "fault", error: new Error("out of memory") });
    else if (name === "chat") {
      // Once the loop has ended, the session's agent works for the user.
      await loop.untilStable();
      if (!loop.snapshot.hasTag("ended"))
        await chat(() => loop.snapshot.hasTag("ended") || work(Object.keys(AGENT)[choice], 4));
    } else if (name === "edit") {
      await type("pause");
      await rest();
      edit(choice);
    } else if (name === "restore" || name === "crash") {
      await (name === "crash" ? crash() : loop.close());
      if (name === "crash" && choice < 2) edit(choice);
      runs.push(direct(project, PLAN, agent));
      await runs.at(-1).loops.current();
    } else await type(name, name === "rollback" ? ["", "1", "2"][choice % 3] : "text");
    await runs.at(-1).loops.loop.store.save();
    if (name === "start") spent = 0;
    expect(stateIn(project).budget.estimatedCostUsd).toBeGreaterThanOrEqual(spent);
    spent = stateIn(project).budget.estimatedCostUsd;
  }
  await runs.at(-1).type("pause");
  await runs.at(-1).rest();
  listen();
  await runs.at(-1).loops.loop.close();
  for (const { seen } of runs) expect([seen.mostAtOnce <= 1, seen.errors]).toEqual([true, []]);
  return { written, told: [...told].join("\n") };
}

/** Each step that is done has one commit, since the last rollback of it. */
function expectOneCommitEach(project: Project) {
  const { steps, snapshot } = stateIn(project);
  const log = project.git("log", "--reverse", "--format=%H %(trailers:separator=%x20)").split("\n");
  let standing = [];
  for (const line of log) {
    const back = /Rollback: (\d+)/.exec(line)?.[1];
    if (back) standing = standing.filter(({ step }) => step < Number(back));
    if (line.includes(snapshot.context.id))
      standing.push({ step: Number(/Step: (\d+)/.exec(line)[1]), commit: line.slice(0, 40) });
  }
  expect(standing).toEqual(
    steps.flatMap(({ status, commit }, index) => (status === "done" ? { step: index + 1, commit } : [])),
  );
  return standing.length;
}

function expectAgentsWorkJudged(project: Project) {
  const judged = project.read("../judged") ?? "";
  const passed = new Set();
  for (const commit of project.git("log", "-p", "--reverse", "--format=%x00%B").split("\0")) {
    const added = [...commit.matchAll(/^\+(AGENT-\d+\.)/gm)].map(([, mark]) => mark);
    if (commit.includes("Loopcraft-Step")) for (const mark of added) if (judged.includes(mark)) passed.add(mark);
    // A rollback leaves a file that the user has edited, so a backup may hold what a step has committed before.
    expect(
      added.filter((mark) => !passed.has(mark)),
      commit,
    ).toEqual([]);
  }
  expect(project.git("log", "--format=%s", "--", "broken", "report.out")).toBe("");
}

function expectUsersWorkKept(project: Project, { written, told }) {
  const inGit = project.git("log", "-p", "--format=", "HEAD", "--glob=refs/loopcraft");
  const inFiles = sh(project, "grep -rh -e USER- -e PRIVATE- --exclude-dir=.git --exclude-dir=.opencode . || true");
  const inCopies = [...told.matchAll(/A copy is in (\/\S+)/g)].map(([, copy]) => sh(project, `cat ${copy}`)).join("\n");
  expect(
    written.filter((mark) => ![inGit, inFiles, inCopies].some((text) => text.includes(mark))),
    told,
  ).toEqual([]);
  expect(inGit).not.toContain("PRIVATE-");
}

test("under random commands, turns, edits, faults and crashes, nothing of the user's is lost and nothing of the agent's is committed unjudged", {
  timeout: 0,
}, async () => {
  let commits = 0;
  const property = fc.asyncProperty(moves, fc.array(turn, { maxLength: 8 }), async (script, [...turns]) => {
    const project = makeProject(world, FILES);
    const user = await play(project, script, turns);
    commits += expectOneCommitEach(project);
    expectAgentsWorkJudged(project);
    expectUsersWorkKept(project, user);
    rmSync(dirname(project.dir), { recursive: true, force: true, maxRetries: 3 });
  });
  await fc.assert(property, {
    seed: Number(process.env.SEED ?? 1),
    numRuns: Number(process.env.RUNS ?? 12),
    path: process.env.CASE,
    endOnFailure: true,
    // A chat turn removes an ignored file just before the baseline's checks.
    examples: process.env.CASE
      ? []
      : [
          [
            [
              ["chat", 2, 4],
              ["edit", 0, 2],
              ["resume", 7, 0],
              ["hint", 8, 0],
            ],
            [],
          ],
        ],
  });
  expect(commits).toBeGreaterThan(0);
});
