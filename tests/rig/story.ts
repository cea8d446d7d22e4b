// A story is a project, a scripted agent and a user who types commands. It runs on OpenCode or on the direct rig.
import { basename } from "node:path";
import { call, honest, ON_BUN, steps, write } from "./calculator.ts";
import { isTesters, NOTHING_TO_TEST, type Reply, type Request } from "./model.ts";
import type { Choice, User } from "./user.ts";
import { type Files, makeProject, type Project, projectAt, until, type World } from "./world.ts";

type Turn = Request & { phase?: string; step: number; attempt: number };
type Script = (Reply | string)[];

export interface Story {
  files?: Files;
  config?: object;
  plan?: object[];
  /** Each gives a turn's replies, one for each call. */
  testing?: (turn: Request) => Script;
  planning?: (turn: Turn) => Script;
  work?: (turn: Turn) => Script;
  chat?: (turn: Turn) => Script;
  /** Answers a single call, before all else. */
  intercept?: (turn: Turn) => Reply | string | false | undefined | Promise<Reply | string | false | undefined>;
  /** May give another folder to run in. */
  before?: (project: Project) => unknown;
}

export const RULE = "Every function takes exactly two numbers.";
export const planTurn = (plan: object[], more = {}) => [
  {
    tools: [write("ARCHITECTURE.md", `${RULE}\n`), call("loop_plan", { steps: plan, ...more })].flatMap(
      ({ tools }) => tools,
    ),
  },
];

export function stateIn(project: Pick<Project, "read">) {
  try {
    return JSON.parse(project.read(".opencode/loop-state.json") ?? "{}");
  } catch {
    return {};
  }
}

export const stepCommits = ({ git }: Project) =>
  [...git("log", "--reverse", "--format=%B").matchAll(/^Loopcraft-Step: (\d+)$/gm)].map(([, step]) => Number(step));

/** The scripted agent. It tells its turns apart by the state file, as it finds that at each call. */
export function agentFor(
  state: () => { phase?: string; step?: number },
  { plan = steps(1), testing, planning, work = honest, chat, intercept }: Story,
) {
  const attempts: Record<number, number> = {};
  const turns: Turn[] = [];
  const testersTurns: Request[] = [];
  let script: Script = [];
  async function answer(request: Request) {
    if (isTesters(request)) {
      testersTurns.push(request);
      return testing ? testing(request)[request.round] : NOTHING_TO_TEST;
    }
    const { phase, step = 0 } = state();
    const key = phase === "planning" ? 0 : step;
    const turn = Object.assign(request, { phase, step, attempt: attempts[key] ?? 0 });
    turns.push(turn);
    const early = await intercept?.(turn);
    if (early) return early;
    if (phase !== "planning" && phase !== "executing") return chat?.(turn)[turn.round];
    if (turn.round === 0) {
      attempts[key] = ++turn.attempt;
      script = phase === "executing" ? work(turn) : (planning?.(turn) ?? planTurn(plan));
    }
    return script[turn.round];
  }
  return { attempts, turns, testersTurns, answer };
}

export const folderOf = ({ system }: Request) => /Working directory: (.+)/.exec(system)[1];

/** A scripted agent for each folder that a session works in. `story` gets the folder's name, which is its ticket's. */
export function agentsFor(story: (name: string) => Story) {
  const agents = new Map<string, ReturnType<typeof agentFor>>();
  function answer(request: Request) {
    const dir = folderOf(request);
    const name = basename(dir);
    if (!agents.has(name))
      agents.set(
        name,
        agentFor(() => stateIn(projectAt(dir, {})), story(name)),
      );
    return agents.get(name).answer(request);
  }
  return { agents, answer };
}

export async function projectFor(world: World, { files = ON_BUN, config, before }: Story) {
  const project = makeProject(world, {
    ...files,
    ...(config && { ".opencode/loopcraft.json": JSON.stringify(config) }),
  });
  const moved = (await before?.(project)) as Project | undefined;
  return moved?.dir ? moved : project;
}

/** What the user does in a story. `user` gives the session that they are in now. */
export function movesIn(project: Project, user: () => Pick<User, "command" | "shown">) {
  const state = () => stateIn(project);
  const command = (name: string, args?: string, choice?: Choice) => user().command(`loop_${name}`, args, choice);
  const reach = (...phases: string[]) =>
    until(`phase ${phases}`, () => phases.includes(state().phase) && state()).catch((error) => {
      throw new Error(`${error.message}, but ${state().phase} ${JSON.stringify(state().reason)}`);
    });
  const settle = () => reach("done", "paused", "stopped");
  async function accepted(name: string, args?: string) {
    const { refused, text } = await command(name, args);
    if (refused) throw new Error(text);
  }
  async function plan(goal = "Build a calculator") {
    await accepted("start", goal);
    return reach("awaiting_approval", "paused");
  }
  async function approve() {
    await plan();
    await command("approve");
  }
  return {
    state,
    command,
    reach,
    settle,
    plan,
    approve,
    stepCommits: () => stepCommits(project),
    sees: (text: RegExp) =>
      until(`the user sees ${text}`, async () => text.exec(await user().shown())).catch(async (error) => {
        throw new Error(`${error.message}, but\n${await user().shown()}`);
      }),
    async run() {
      await approve();
      return settle();
    },
    /** Types a command that sets the loop going, and waits for where that leads. */
    async goOn(name: string, args?: string) {
      await accepted(name, args);
      return reach("done", "paused", "stopped", "awaiting_approval");
    },
  };
}
