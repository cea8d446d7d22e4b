// A story in the real OpenCode.
import { rmSync } from "node:fs";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { startModel } from "./model.ts";
import { hostConfig, type OpenCode, openSession, PLUGIN, startOpenCode } from "./opencode.ts";
import { makeQuickWorld } from "./quick-world.ts";
import { agentFor, movesIn, projectFor, type Story, stateIn } from "./story.ts";
import { VERSION, type Version } from "./version.ts";

/** Starts one OpenCode for a file's tests, and gives the way to begin a story in a project of its own. */
export function useOpenCode(more: object = {}, version: Version = VERSION) {
  const world = makeQuickWorld();
  let model: Awaited<ReturnType<typeof startModel>>;
  let host: OpenCode;
  let agent: ReturnType<typeof agentFor>;
  const boot = () =>
    startOpenCode(world, hostConfig(model.url, { plugin: [PLUGIN], snapshot: false, ...more }), version);
  beforeAll(async () => {
    model = await startModel((request) => agent.answer(request), version);
    host = await boot();
  });
  afterAll(async () => {
    await host?.kill();
    model?.close();
    rmSync(world.root, { recursive: true, force: true, maxRetries: 3 });
  });

  return async function begin(story: Story = {}) {
    const project = await projectFor(world, story);
    agent = agentFor(() => stateIn(project), story);
    const rig = {
      ...project,
      ...movesIn(project, () => rig.user),
      world,
      attempts: agent.attempts,
      turns: agent.turns,
      testersTurns: agent.testersTurns,
      user: await openSession(host, project.dir),
      host: () => host,
      boot,
      /** OpenCode 1 lets go of the project when its TUI is left. OpenCode 2 goes on until its server ends. */
      async quit() {
        if (version === 1) return rig.user.close();
        await host.quit();
        host = await boot();
      },
      /** Ends OpenCode with `kill -9`, and opens a new session in a new one. */
      async crash() {
        await host.kill();
        host = await boot();
        rig.user = await openSession(host, project.dir);
      },
    };
    onTestFinished(() => rig.user.close());
    return rig;
  };
}
