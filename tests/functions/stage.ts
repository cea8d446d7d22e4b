// One real OpenCode for a file's tests. Each test is a new session, in a project that they share unless it asks for one.
import { rmSync } from "node:fs";
import { afterAll, beforeAll } from "vitest";
import { isTesters, NOTHING_TO_TEST, type Reply, type Request, startModel } from "../rig/model.ts";
import { hostConfig, openSession, PLUGIN, startOpenCode } from "../rig/opencode.ts";
import { makeQuickWorld } from "../rig/quick-world.ts";
import { type Files, makeProject, type Project, until } from "../rig/world.ts";

export const call = (name: string, args: object = {}): Reply => ({ tools: [{ name, args }] });
export const bash = (command: string) => call("bash", { command, description: "run" });
export const write = (filePath: string, content: string) => call("write", { filePath, content });
export const todos = (...statuses: string[]) =>
  call("todowrite", { todos: statuses.map((status, at) => ({ content: `Step ${at}`, status, priority: "high" })) });

export const file = (name: string, frontmatter: string, body = `${name.toUpperCase()}-BODY`): Files => ({
  [`.opencode/functions/${name}.md`]: `---\n${frontmatter}\n---\n${body}\n`,
});

export const config = (more: object = {}): Files => ({
  ".opencode/loopcraft.json": JSON.stringify({ continuation: { cooldownSeconds: 0.01 }, ...more }),
});

/** A turn's replies, one for each call. */
type Turn = (Reply | string)[];

export function stage() {
  const world = makeQuickWorld();
  let answer: (request: Request) => Reply | string | undefined = () => undefined;
  let model: Awaited<ReturnType<typeof startModel>>;
  let host: Awaited<ReturnType<typeof startOpenCode>>;
  let common: Project;
  const project = (files: Files = {}) => makeProject(world, { ...config(), ...files });
  beforeAll(async () => {
    model = await startModel((request) => (isTesters(request) ? NOTHING_TO_TEST : answer(request)));
    host = await startOpenCode(world, hostConfig(model.url, { plugin: [PLUGIN], snapshot: false }));
    common = project();
  });
  afterAll(async () => {
    await host?.kill();
    model?.close();
    rmSync(world.root, { recursive: true, force: true, maxRetries: 3 });
  });

  /** The model plays the turns in order, and says "Done." after them; or a function answers for it. */
  async function begin(files: Files, turns: Turn[] | typeof answer = [], place = common) {
    place.put(files);
    const session = await openSession(host, place.dir);
    const first = model.requests.length;
    let turn = -1;
    answer = Array.isArray(turns) ? ({ round }) => turns[round === 0 ? ++turn : turn]?.[round] : turns;
    const calls = () => model.requests.slice(first);
    const stored = () => JSON.parse(place.read(`.opencode/loopcraft/functions/${session.id}/state.json`) ?? "{}");
    return {
      ...session,
      project: place,
      calls,
      stored,
      prompts: () => calls().filter(({ round }) => round === 0),
      artifact: (name: string) =>
        until(`the artifact ${name}`, () =>
          place.read(`.opencode/loopcraft/functions/${session.id}/artifacts/${name}.md`),
        ),
      /** Gives the turn's first call. */
      async ask(text: string, more = {}) {
        const at = calls().length;
        await session.say(text, more);
        return calls()[at];
      },
      reaches: (name: string, phase: string) =>
        until(`${name} is ${phase}`, () =>
          stored().functions?.some((each) => each.name === name && each.phase === phase),
        ),
      shows: (pattern: RegExp) => until(`${pattern} is shown`, async () => pattern.test(await session.shown())),
      /** Waits until the end of the last turn has been judged. */
      turnsEnded: (name: string, count: number) =>
        until(`${count} turns of ${name}`, () =>
          stored().functions?.some((each) => each.name === name && each.snapshot.context.turns >= count),
        ),
    };
  }
  return { world, project, begin };
}
