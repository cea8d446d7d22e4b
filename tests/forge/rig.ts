// Tickets on the direct rig, with the real gh and the stand-in for GitHub.
import { afterAll, afterEach, expect } from "vitest";
import { ticketsFromIssues } from "../../src/tickets/issues.ts";
import { enqueue, runQueue } from "../../src/tickets/queue.ts";
import { watchTickets } from "../../src/tickets/watch.ts";
import { useWorld } from "../rig/use-world.ts";
import { type Files, makeProject, onPath, writeAll } from "../rig/world.ts";
import { QUICK, ticketsIn, type Work } from "../tickets/rig.ts";
import { HostedRepository } from "./repository.ts";
import { serveGitHub } from "./server.ts";

export const GH = onPath("gh");

export async function useGitHub() {
  const world = useWorld();
  const github = await serveGitHub();
  writeAll(world.root, { "bin/gh": github.ghScript(GH, world.home) });
  afterEach(() => {
    Object.assign(github, { limitedUntil: 0, isDown: false });
    expect(github.faults.splice(0)).toEqual([]);
  });
  afterAll(github.close);

  async function begin(work?: Work, files: Files = {}) {
    const project = makeProject(world, { ...QUICK, ...files });
    const hosted = new HostedRepository(project);
    github.repositories.set(hosted.name, hosted);
    const rig = await ticketsIn(project, work);
    const { checkout, driver, run, send } = rig;
    const handling = { driver, jobs: 3, onEnd() {} };
    return {
      ...rig,
      project,
      hosted,
      async queue(which) {
        return runQueue(checkout, await enqueue(checkout, await ticketsFromIssues(checkout, which), {}), handling);
      },
      /** A finished ticket, and its pull request. */
      async opened(name: string, order = {}) {
        await run(name, order);
        expect(await send(name, "pr")).toMatchObject({ outcome: "ok" });
        return hosted.pulls.at(-1);
      },
      /** After each round, the next of `between` happens in place of the wait. After the last, the watch is ended. */
      async watch(...between: (() => unknown)[]) {
        const ending = new AbortController();
        const seen = { waits: [] as number[], problems: [] as string[] };
        const wait = async (ms: number) => {
          const next = between[seen.waits.push(ms) - 1];
          return next ? next() : ending.abort();
        };
        const onProblem = ({ message }) => seen.problems.push(message);
        const ends = await watchTickets(checkout, { ...handling, signal: ending.signal, wait, onProblem });
        return { ...seen, tickets: Object.fromEntries(ends.map(({ name, ticket }) => [name, ticket])) };
      },
    };
  }
  return Object.assign(begin, { github, world });
}
