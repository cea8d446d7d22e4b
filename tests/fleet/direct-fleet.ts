// A fleet with the real Temporal, workflows, activity, loops and git, and no OpenCode. Its worker runs in this process.
import { NativeConnection, Worker } from "@temporalio/worker";
import { onTestFinished, vi } from "vitest";
import { readConfig } from "../../src/config/config.ts";
import { advance } from "../../src/fleet/worker/advance.ts";
import type { Driver } from "../../src/loop/driver.ts";
import { describeRest } from "../../src/loop/report/messages.ts";
import { type CliDriverOptions, withCliDriver } from "../../src/opencode/cli-driver.ts";
import { hostWith } from "../rig/direct-story.ts";
import { projectAt } from "../rig/world.ts";
import { fleetOf } from "./rig.ts";
import { bundledOptions } from "./stand-in.ts";

vi.mock("../../src/opencode/cli-driver.ts", () => ({ withCliDriver: vi.fn() }));

type Team = Awaited<ReturnType<typeof fleetOf>>;

function driverFor(team: Team, { checkout, yes }: CliDriverOptions): Driver {
  async function stay(host: ReturnType<typeof hostWith>, command) {
    await (command ? host.give(command) : host.loops.current());
    if (yes && (await host.rest()).matches("awaiting_approval")) await host.give({ type: "approve" });
    return describeRest(await host.rest());
  }
  return {
    readConfig: async () => readConfig(checkout),
    release: async () => {},
    async run({ dir }, command, signal) {
      const host = hostWith(projectAt(dir, team.env), { answer: (request) => team.visitIn(dir).answer(request) });
      const pause = () => void host.type("pause");
      signal.addEventListener("abort", pause);
      try {
        const rest = await stay(host, command);
        signal.throwIfAborted();
        return rest;
      } finally {
        signal.removeEventListener("abort", pause);
        await host.loops.loop?.close();
      }
    },
  };
}

export async function directFleetOf(...given: Parameters<typeof fleetOf>) {
  const team = await fleetOf(...given);
  vi.mocked(withCliDriver).mockImplementation((orders, work) => work(driverFor(team, orders)));
  const said: string[] = [];
  const context = { client: team.client, secrets: [], say: (text: string) => void said.push(text) };
  async function worker(jobs = 1, more: object = {}) {
    for (const [name, value] of Object.entries({ ...team.env, XDG_DATA_HOME: undefined, ...more }))
      vi.stubEnv(name, value);
    const activities = { advance: (job) => advance(job, context) };
    const connection = await NativeConnection.connect(team.temporal);
    const started = await Worker.create({ ...(await bundledOptions(activities, jobs)), connection });
    const running = started.run();
    onTestFinished(async () => {
      started.shutdown();
      await running;
      await connection.close();
      vi.unstubAllEnvs();
    });
  }
  return { ...team, worker, context, said };
}
