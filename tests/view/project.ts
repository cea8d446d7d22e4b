// A loop with real git and real checks, on a scripted host.
import { join } from "node:path";
import { submitReport } from "../../src/commands/index.ts";
import { ON_BUN, source, steps, testOf } from "../rig/calculator.ts";
import { direct } from "../rig/direct.ts";
import { type Files, makeProject, type World } from "../rig/world.ts";

export const SUBTRACT = {
  "src/subtract.js": source("subtract", "a - b"),
  "test/subtract.test.js": testOf("subtract", 6),
};
export const wrong = (body: string) => ({ ...SUBTRACT, "src/subtract.js": source("subtract", body) });

/** A project whose agent writes these files, one set in each turn. A function plays its turn itself. */
export function scriptedProject(
  world: World,
  turns: (Files | ((project) => unknown))[],
  { plan = steps(1) as object[], config = {}, files = ON_BUN, spec = undefined } = {},
) {
  const project = makeProject(world, { ...files, ".opencode/loopcraft.json": JSON.stringify(config) });
  const host = direct(
    project,
    plan,
    ({ role }) => {
      if (role !== "work") return;
      const turn = turns.shift() ?? {};
      return typeof turn === "function" ? turn({ ...project, loop: host.loops.loop }) : project.put(turn);
    },
    async (submit) => void (spec && (await submit(spec))),
  );
  async function type(name: string, args = "") {
    const said = await host.type(name, args);
    await host.rest();
    return said;
  }
  return {
    ...project,
    host,
    type,
    journal: () => join(project.dir, ".opencode/loopcraft/loops", host.loops.loop.snapshot.context.id, "journal.jsonl"),
    async run(goal = "Build a calculator") {
      await type("start", goal);
      await type("approve");
    },
  };
}

/** A turn in which the agent writes these files, and then reports. */
export const reporting =
  (status: "done" | "blocked", summary: string, files: Files = {}) =>
  async ({ put, loop }) => {
    put(files);
    await submitReport(loop, { status, summary });
  };
