// OpenCode 2's server outlives terminals, resumes killed turns, and loads and unloads folders by itself.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { bash, call, honest, ON_BUN, write } from "../rig/calculator.ts";
import { apiOf } from "../rig/http.ts";
import { startModel } from "../rig/model.ts";
import { hostConfig, openSession, PLUGIN, startOpenCode } from "../rig/opencode.ts";
import { makeQuickWorld } from "../rig/quick-world.ts";
import { agentFor, folderOf, movesIn, projectFor, type Story, stateIn } from "../rig/story.ts";
import { binaryOf } from "../rig/version.ts";
import { projectAt, until } from "../rig/world.ts";

const QUICK = { checks: { test: "true" } };
const LISTED = { ...ON_BUN, "opencode.json": JSON.stringify({ plugin: [PLUGIN] }) };

/** An OpenCode 2 of the test's own, in which each project lists the plugin itself. */
async function server(more: object = {}) {
  const world = makeQuickWorld();
  const agents = new Map<string, ReturnType<typeof agentFor>>();
  const model = await startModel((request) => agents.get(folderOf(request)).answer(request), 2);
  const config = hostConfig(model.url, { snapshot: false, ...more });
  const own = { world, model, config, host: await startOpenCode(world, config, 2), begin };
  onTestFinished(async () => {
    await own.host.kill();
    model.close();
    rmSync(world.root, { recursive: true, force: true, maxRetries: 3 });
  });
  async function begin(story: Story) {
    const project = await projectFor(world, { files: LISTED, config: QUICK, ...story });
    const agent = agentFor(() => stateIn(project), story);
    agents.set(project.dir, agent);
    const rig = {
      ...project,
      ...agent,
      ...movesIn(project, () => rig.user),
      user: await openSession(own.host, project.dir),
    };
    return rig;
  }
  return own;
}

/** The user's background service, as `opencode` starts it. */
async function startService({ world, config }) {
  const env = { ...world.env, OPENCODE_CONFIG_CONTENT: JSON.stringify(config) };
  const args = ["serve", "--service", "--hostname=127.0.0.1", "--port=0"];
  const child = spawn(binaryOf(2), args, { cwd: world.root, env, stdio: "ignore" });
  const exited = once(child, "exit");
  onTestFinished(() => void child.kill("SIGKILL"));
  const home = projectAt(world.home, {});
  const { url, password } = JSON.parse(
    await until("it listens", () => home.read(".local/state/opencode/service.json")),
  );
  return {
    api: apiOf(url, { authorization: `Basic ${btoa(`opencode:${password}`)}` }),
    stop: () => child.kill("SIGTERM") && exited,
  };
}

test("the service resumes a killed turn, and the loop stays paused until the user resumes it", async () => {
  const own = await server();
  const rig = await own.begin({ work: (turn) => (turn.attempt === 1 ? [{ hang: true }] : honest(turn)) });
  await rig.approve();
  await until("the step has begun", () => rig.attempts[1]);
  await own.host.kill();
  const calls = own.model.requests.length;

  const service = await startService(own);
  const ending = await until("the resumed turn has ended", async () => {
    const answer = await service.api("GET", `/api/session/${rig.user.id}/context`).catch(() => undefined);
    const messages = answer?.data ?? [];
    return (
      messages.some(({ metadata }) => metadata?.notice === "restart") &&
      messages.at(-1).type === "idle" &&
      messages.at(-1)
    );
  });
  expect(ending.error.message).toContain("a loop goes on only when you resume it");
  expect(own.model.requests).toHaveLength(calls);
  expect(rig.state()).toMatchObject({ phase: "paused", reason: { code: "restart" } });

  await service.api("POST", `/api/session/${rig.user.id}/command`, { name: "loop_resume", text: "" });
  await rig.reach("done");
  expect(rig.stepCommits()).toEqual([1]);
  await service.stop();
});

test("when the agent's shell unloads the plugin, the turn stops, and its work is judged later", async () => {
  const own = await server();
  const unload = bash("echo '{}' > opencode.json; sleep 120");
  const broken = write("src/add.js", "export const add = () => 0;\n");
  const rig = await own.begin({
    config: {},
    work: (turn) =>
      turn.attempt === 1
        ? [broken, unload, write("unguarded.txt", "")]
        : [call("loop_report", { status: "done", summary: "" })],
  });
  await rig.approve();
  expect((await rig.reach("paused")).reason.code).toBe("restart");
  await until("the turn has ended", async () => !(await rig.user.isBusy(rig.user.id)));
  expect(rig.read("unguarded.txt")).toBeUndefined();

  const location = `location[directory]=${encodeURIComponent(rig.dir)}`;
  const isLoaded = async () =>
    (await rig.user.api("GET", `/api/command?${location}`)).data.some(({ name }) => name === "loop_resume");
  await until("the plugin is gone", async () => !(await isLoaded()));
  rig.put({ "opencode.json": LISTED["opencode.json"] });
  await until("the plugin is back", isLoaded);
  const { reason } = await rig.goOn("resume");
  expect(reason.message).toContain("add of 8 and 2");
  expect(rig.stepCommits()).toEqual([]);
});

// OpenCode looks for idle folders once a minute.
test("a long check keeps its folder loaded, and a paused loop goes on after its folder was unloaded", async () => {
  const own = await server({ experimental: { location_idle_timeout: "30 seconds" } });
  const slow = "[ ! -f src/subtract.js ] || until [ -f ../release ]; do sleep 0.5; done";
  const checking = await own.begin({ config: { checks: { test: slow }, experiments: false } });
  await checking.approve();
  await checking.reach("verifying");
  const blocked = call("loop_report", { status: "blocked", summary: "Which way?" });
  const paused = await own.begin({ work: (turn) => (turn.attempt === 1 ? [blocked] : honest(turn)) });
  await paused.run();

  const loaded = async () => JSON.stringify(await checking.user.api("GET", "/api/debug/location"));
  await until("the idle folder is unloaded", async () => !(await loaded()).includes(paused.dir), 200_000);
  expect(checking.state().phase).toBe("verifying");
  checking.put({ "../release": "" });
  expect((await checking.settle()).phase).toBe("done");
  expect((await paused.goOn("resume")).phase).toBe("done");
});
