// A loop whose agent, and whose user, work by shell scripts.
import { execFileSync } from "node:child_process";
import { AGENT_MARK } from "../../src/git/commits.ts";
import { direct } from "../rig/direct.ts";
import { stateIn } from "../rig/story.ts";
import { makeProject, type World } from "../rig/world.ts";

export const SUBMODULE = `git init -q ../lib; (cd ../lib; echo one > k; git add k; git commit -qm lib)
  git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm lib; git config submodule.recurse true`;

/** `work` has a shell script for each turn; after those the agent does its step. A check fails while `broken` exists. */
export async function begin(
  world: World,
  { files = {}, config = {}, before = "", work = [], steps = 1, plan = undefined, review = [] },
) {
  const settings = { checks: { test: "test ! -f broken" }, autoApprove: true, maxAttempts: 1, ...config };
  const project = makeProject(world, { ".opencode/loopcraft.json": JSON.stringify(settings), ...files });
  const sh = (script: string, more = {}) =>
    execFileSync("sh", ["-ec", script], {
      cwd: project.dir,
      env: { ...project.env, ...more },
      encoding: "utf8",
      stdio: "pipe",
    });
  sh(before);
  const agent = ({ role, step }) => {
    if (role === "review") return { text: review.shift() ?? "VERDICT: PASS" };
    if (role !== "work") return;
    const script = work.shift() ?? `rm -f broken; echo > ${step}.txt`;
    sh(script, AGENT_MARK);
    return script.endsWith("# hangs") ? new Promise(() => {}) : { text: "The agent's words." };
  };
  const titles = plan ?? Array.from({ length: steps }, (_, n) => ({ title: `Step ${n + 1}` }));
  const rig = {
    ...project,
    ...direct(project, titles, agent),
    sh,
    async answer(command: string, args?: string) {
      await rig.type(command, args);
      await rig.rest();
      return stateIn(project);
    },
    async agentChats(script: string) {
      await rig.chat(() => sh(script, AGENT_MARK));
      await rig.rest();
    },
    async restart() {
      Object.assign(rig, direct(project, titles, agent));
      await rig.loops.current();
    },
    committed: (path: string) => project.git("log", "--format=%s", "--", path),
    inGit: (text: string) => project.git("log", "-p", "HEAD", "--glob=refs/loopcraft").includes(text),
    report: () => rig.type("status"),
  };
  await rig.type("start", "Count");
  return rig;
}

export async function run(world: World, story: Parameters<typeof begin>[1]) {
  const rig = await begin(world, story);
  await rig.rest();
  return Object.assign(rig, { state: stateIn(rig) });
}
