import { type AnyActorRef, createActor } from "xstate";
import { cut } from "../../base/excerpt.ts";
import { messageOf } from "../../base/problem.ts";
import { type Chart, readChart } from "../../chart/chart.ts";
import { compile, type Implementations } from "../../chart/compile.ts";
import type { Limits } from "../../session/budget.ts";
import type { AgentModel, Ending } from "../../session/host.ts";
import { budgetSpent, limitsOf, type SessionEnvironment } from "../environment.ts";
import type { Definition } from "../load/definition.ts";
import { ENDING_TEXTS } from "../run/messages.ts";
import type { Caption, Memory } from "../run/stored.ts";

export const ROUNDS: Chart = readChart("rounds");

const MAX_ROUNDS = 50;
const MAX_INHERITED_CHARACTERS = 8000;
const MAX_REPORTED_CHARACTERS = 2000;

/** A user's own `loop.md` also runs rounds, if it has the param `iterations`. */
export const runsRounds = ({ name, params }: Pick<Definition, "name" | "params">): boolean =>
  name === "loop" && "iterations" in params;

interface Context {
  task: string;
  iterations: string;
  mode: string;
  agentModel: AgentModel;
  round: number;
  child?: string;
  limits?: Limits;
  /** The last finished round's answer and changes, and how many rounds in a row have been repeats. */
  last?: { answer: string; changes: string[]; repeats: number };
  changes: string[];
}

type Event = {
  type: string;
  call: string;
  output: Ending & Partial<Context> & { loopRuns?: boolean };
  error?: unknown;
};

const total = ({ iterations }: Context): number => Math.min(Number(iterations), MAX_ROUNDS);

const titleOf = (context: Context): string => `Round ${context.round} of ${total(context)}`;

export const roundOf = (context: Context): Caption["round"] =>
  context.round > 0 ? { number: context.round, of: total(context) } : undefined;

const NOTICES: Record<string, (context: Context, event: Event) => string> = {
  start: (context) =>
    `${total(context)} rounds${Number(context.iterations) > MAX_ROUNDS ? " (the maximum)" : ""}, each in a child session. /loop_stop ends them.`,
  round: (context, { output }) =>
    `round ${context.round} of ${total(context)}:\n${cut(output.text, MAX_REPORTED_CHARACTERS)}`,
  done: ({ round }) => `done after ${round} rounds.`,
  repeating: ({ round }) => `ended after round ${round}: two rounds in a row only repeated the previous round.`,
  stopped: ({ round }) => `stopped in round ${round}.`,
  budget: ({ round }) => `ended in round ${round}: ${ENDING_TEXTS.budget}.`,
  ending: ({ round }, { output }) => `ended in round ${round}: ${ENDING_TEXTS[output.kind]}. ${output.text}`.trim(),
  error: ({ round }, { error }) => `ended in round ${round}: ${messageOf(error)}`,
  loop_runs: () =>
    "refused while a /loop_start loop runs in this work tree, or is unfinished in this session. End that loop with /loop_stop.",
  no_task: () => "there is no task. Write it after the marker, as in: |loop:3| polish the parser",
  bad_params: ({ iterations, mode }) =>
    `iterations is a whole number from 1 to ${MAX_ROUNDS} and mode is inherit or fresh, not "${iterations}" and "${mode}".`,
};

const squeezed = (text: string): string => text.toLowerCase().replace(/\s+/g, " ").trim();

function keepAnswer({ last, changes }: Context, { output }: Event): Partial<Context> {
  const repeats =
    last && squeezed(last.answer) === squeezed(output.text) && changes.every((call) => last.changes.includes(call));
  return { last: { answer: output.text, changes, repeats: repeats ? last.repeats + 1 : 0 } };
}

function askAgent(environment: SessionEnvironment, context: Context, signal: AbortSignal): Promise<Ending> {
  const { task, round, mode, last, agentModel, child = "" } = context;
  const previous = (mode === "inherit" && last?.answer.slice(-MAX_INHERITED_CHARACTERS)) || false;
  const text = environment.prompts("function-round", { task, round, rounds: total(context), previous });
  const timeoutMs = environment.config().turnTimeoutMinutes * 60_000;
  return environment.sessions.ask(child, { label: titleOf(context), text, agentModel, timeoutMs }, signal);
}

const implementations = (environment: SessionEnvironment): Implementations<Context, Event> => ({
  guards: {
    loop_runs: (_, { output }) => output.loopRuns === true,
    first_round: ({ round }) => round === 0,
    task_given: ({ task }) => task !== "",
    params_valid: ({ iterations, mode }) => /^0*[1-9]\d*$/.test(iterations) && ["inherit", "fresh"].includes(mode),
    finished: (_, { output }) => output.kind === "finished",
    last_round: (context) => context.round >= total(context),
    repeated_twice: ({ last }) => (last?.repeats ?? 0) >= 2,
    budget_spent: ({ limits }) => budgetSpent(environment, limits),
  },
  updates: {
    next_round: ({ round }) => ({ round: round + 1, changes: [] }),
    keep_child: (_, { output: { child, limits } }) => ({ child, limits }),
    keep_change: ({ changes }, { call }) => ({ changes: [...changes, call] }),
    keep_answer: keepAnswer,
  },
  takes: { tell: Object.keys(NOTICES) },
  actions: { tell: (context, event, notice) => environment.tell(`|loop| ${NOTICES[notice]?.(context, event)}`) },
  actors: {
    find_loop: async () => ({ loopRuns: await environment.loopInTheWay(environment.session) }),
    open_child: async (context) => ({
      limits: limitsOf(environment),
      child: await environment.sessions.host.createChild(environment.session, titleOf(context), "all"),
    }),
    ask_agent: (context, signal) => askAgent(environment, context, signal),
  },
});

/** An unstarted actor of `machines/rounds.md`. */
export function createRounds(environment: SessionEnvironment, task: string, params: Memory["params"]): AnyActorRef {
  const { iterations = "", mode = "inherit" } = params;
  const agentModel = environment.agentModel();
  const input: Context = { task, iterations, mode: mode.toLowerCase(), agentModel, round: 0, changes: [] };
  return createActor(compile(ROUNDS, implementations(environment)), { input });
}
