import { spawn } from "node:child_process";
import { once } from "node:events";
import { renameSync, rmSync } from "node:fs";
import { delimiter, dirname, resolve } from "node:path";
import { onTestFinished } from "vitest";
import { ON_BUN } from "../rig/calculator.ts";
import { startModel } from "../rig/model.ts";
import { hostConfig } from "../rig/opencode.ts";
import { makeQuickWorld } from "../rig/quick-world.ts";
import { agentFor, agentsFor, type Story, stateIn, stepCommits } from "../rig/story.ts";
import { binaryOf, VERSION, type Version } from "../rig/version.ts";
import { makeProject, projectAt, writeAll } from "../rig/world.ts";

/** A user with OpenCode on their PATH and the scripted model in their own config. */
export async function terminal(
  story: Story & { tickets?: (name: string) => Story } = {},
  own: object = {},
  { binary = resolve("dist/cli.js"), version = VERSION, world = makeQuickWorld() } = {},
) {
  const config = story.config && { ".opencode/loopcraft.json": JSON.stringify(story.config) };
  const project = makeProject(world, { ...(story.files ?? ON_BUN), ...config }, "my 项目");
  const agent = story.tickets ? agentsFor(story.tickets) : agentFor(() => stateIn(project), story);
  let running = version;
  const model = await startModel(agent.answer, () => running);
  writeAll(world.home, {
    ".config/opencode/opencode.json": JSON.stringify(hostConfig(model.url, { snapshot: false, ...own })),
  });
  const env = { ...world.env };
  /** Later commands find this version on the PATH. */
  function install(next: Version) {
    running = next;
    env.PATH = dirname(binaryOf(next)) + delimiter + world.env.PATH;
  }
  install(version);
  onTestFinished(() => {
    model.close();
    rmSync(world.root, { recursive: true, force: true, maxRetries: 3 });
  });
  function loopcraft(...args: string[]) {
    const child = spawn(process.execPath, [binary, ...args], {
      cwd: project.dir,
      env,
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    const said = { out: "", err: "" };
    child.stdout.on("data", (chunk) => (said.out += chunk));
    child.stderr.on("data", (chunk) => (said.err += chunk));
    return Object.assign(
      once(child, "close").then(([code]) => ({ code, ...said })),
      { child },
    );
  }
  return {
    ...project,
    ...agent,
    model,
    world,
    env,
    install,
    loopcraft,
    /** Renames the project's folder. Later commands run in the new one. */
    rename() {
      renameSync(project.dir, `${project.dir} 2`);
      Object.assign(project, projectAt(`${project.dir} 2`, project.env));
    },
    state: () => stateIn(project),
    stepCommits: () => stepCommits(project),
  };
}
