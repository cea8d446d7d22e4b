// A platform team's terminal: some remote repositories, Temporal, and workers that each have a disk of their own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { Client, Connection } from "@temporalio/client";
import { onTestFinished } from "vitest";
import { startRun } from "../../src/fleet/commands.ts";
import type { Timing } from "../../src/fleet/protocol.ts";
import { readRepositories } from "../../src/fleet/repositories.ts";
import { Reader } from "../../src/fleet/status.ts";
import { terminal } from "../cli/rig.ts";
import { ON_BUN } from "../rig/calculator.ts";
import { agentFor, folderOf, type Story, stateIn } from "../rig/story.ts";
import { makeProject, projectAt, until } from "../rig/world.ts";
import { ONE_PARTITION, startTemporal } from "./temporal.ts";

const GOAL = "Build a calculator";
export const RUN = ["run", GOAL, "--name=calc", "--repos=repos.txt"];

/** `story` gets a repository's name, and how many clones of it have had an agent before. */
export async function fleetOf(names: string[], story: (name: string, visit: number) => Story = () => ({})) {
  const visits: (ReturnType<typeof agentFor> & { dir: string; name: string })[] = [];
  function visitIn(dir: string) {
    if (!visits.some((visit) => visit.dir === dir)) {
      const clone = projectAt(dir, user.env);
      const name = basename(clone.git("remote", "get-url", "origin"), ".git");
      const earlier = visits.filter((visit) => visit.name === name).length;
      visits.push({ ...agentFor(() => stateIn(clone), story(name, earlier)), dir, name });
    }
    return visits.find((visit) => visit.dir === dir);
  }
  const user = await terminal({
    intercept: async (request) => (await visitIn(folderOf(request)).answer(request)) ?? "Done.",
  });
  const temporal = await startTemporal(ONE_PARTITION);
  const connection = await Connection.connect({ address: temporal.address });
  const client = new Client({ connection });
  onTestFinished(() => connection.close().finally(temporal.close));
  Object.assign(user.env, { TEMPORAL_ADDRESS: temporal.address });
  const remote = (name: string) => projectAt(join(user.world.root, `${name}.git`), user.env);
  for (const name of names) {
    const { files = ON_BUN, config } = story(name, 0);
    const settings = config && { ".opencode/loopcraft.json": JSON.stringify(config) };
    makeProject(user.world, { ...files, ...settings }).git("clone", "-q", "--bare", ".", remote(name).dir);
  }
  user.put({ "repos.txt": names.map((name) => `file://${remote(name).dir}\n`).join("") });

  let disks = 0;
  function worker(jobs = 1, more: object = {}) {
    const disk = join(user.world.root, `disk-${++disks}`);
    const child = spawn(process.execPath, [resolve("dist/cli.js"), "fleet", "worker", `--jobs=${jobs}`], {
      cwd: user.world.root,
      env: { ...user.env, XDG_DATA_HOME: disk, ...more },
      detached: true,
    });
    const closed = once(child, "close");
    const said = [] as string[];
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => said.push(String(chunk)));
    async function lose() {
      if (child.kill(0)) process.kill(-child.pid, "SIGKILL");
      await closed;
      rmSync(disk, { recursive: true, force: true, maxRetries: 10 });
    }
    onTestFinished(lose);
    return { child, disk, closed, lose, said: () => said.join("") };
  }

  const fleet = (...args: string[]) => user.loopcraft("fleet", ...args);
  const rows = async () => JSON.parse((await fleet("status", "calc", "--json")).out || "[]");
  return {
    ...user,
    temporal,
    client,
    remote,
    worker,
    fleet,
    rows,
    visits,
    visitIn,
    turns: (name: string) => visits.flatMap((visit) => (visit.name === name ? visit.turns : [])),
    /** The subjects of the commits that the run has pushed. */
    pushed(name: string) {
      const { git } = remote(name);
      const has = git("branch", "--list", "loopcraft/calc");
      return has ? git("log", "--reverse", "--format=%s", "main..loopcraft/calc").split("\n") : [];
    },
    /** Starts the run with other waits than a user's. `fleet run` then finds that run, and follows it. */
    async startWith(timing: Partial<Timing>, more = {}) {
      const order = { goal: GOAL, yes: true, pr: false };
      const repositories = readRepositories(join(user.dir, "repos.txt"));
      await startRun(client, { name: "calc", order, repositories, timing, ...more });
    },
    /** Watches in this process, since the command takes a second to start. */
    async reach(...phases: string[]) {
      const reader = await Reader.of(client, "calc");
      const now = async () => (await reader.read()).rows.map(({ phase }) => phase).join();
      await until(`the phases ${phases}`, async () => (await now()) === phases.join());
    },
  };
}
