import { type AnyActorRef, createActor } from "xstate";
import { cut } from "../../base/excerpt.ts";
import { messageOf } from "../../base/problem.ts";
import { type Chart, readChart } from "../../chart/chart.ts";
import { compile, type Implementations } from "../../chart/compile.ts";
import type { Limits } from "../../session/budget.ts";
import type { AgentModel, Ending } from "../../session/host.ts";
import { budgetSpent, limitsOf, type SessionEnvironment } from "../environment.ts";
import type { Definition } from "../load/definition.ts";
import { ENDED } from "../run/messages.ts";
import type { Caption } from "../run/stored.ts";

export const ROUNDS: Chart = readChart("rounds");

const MAX_ROUNDS = 50;
const HANDED_ON = 8000;
const REPORTED = 2000;

/** A `loop` of the user's own keeps the rounds as long as it keeps their param. */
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
  /** The last finished round's answer and changes, and how many rounds running have only repeated. */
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

export const roundOf = (context: Context): Caption["round"] =>
  context.round > 0 ? { number: context.round, of: total(context) } : undefined;

const NEWS: Record<string, (context: Context, event: Event) => string> = {
  start: (context) =>
    `${total(context)} rounds${Number(context.iterations) > MAX_ROUNDS ? " (the most there can be)" : ""}, each in a child session. /loop_stop ends them.`,
  round: (context, { output }) => `round ${context.round} of ${total(context)}:\n${cut(output.text, REPORTED)}`,
  done: ({ round }) => `done after ${round} rounds.`,
  repeating: ({ round }) => `ended after round ${round}: two rounds in a row only repeated the one before.`,
  stopped: ({ round }) => `stopped in round ${round}.`,
  budget: ({ round }) => `ended in round ${round}: ${ENDED.budget}.`,
  ending: ({ round }, { output }) => `ended in round ${round}: ${ENDED[output.kind]}. ${output.text}`.trim(),
  error: ({ round }, { error }) => `ended in round ${round}: ${messageOf(error)}`,
  loop_runs: () =>
    "refused while a /loop_start loop runs in this work tree, or is unfinished in this session. End that one with /loop_stop.",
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
  const previous = (mode === "inherit" && last?.answer.slice(-HANDED_ON)) || false;
  const text = environment.prompts("function-round", { task, round, rounds: total(context), previous });
  const timeoutMs = environment.config().turnTimeoutMinutes * 60_000;
  return environment.sessions.ask(
    child,
    { label: `Round ${round} of ${total(context)}`, text, agentModel, timeoutMs },
    signal,
  );
}

const words = (environment: SessionEnvironment): Implementations<Context, Event> => ({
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
  takes: { tell: Object.keys(NEWS) },
  actions: { tell: (context, event, news) => environment.tell(`|loop| ${NEWS[news]?.(context, event)}`) },
  actors: {
    find_loop: async () => ({ loopRuns: await environment.loopInTheWay(environment.session) }),
    open_child: async (context) => ({
      limits: limitsOf(environment),
      child: await environment.sessions.host.createChild(
        environment.session,
        `Round ${context.round} of ${total(context)}`,
        "all",
      ),
    }),
    ask_agent: (context, signal) => askAgent(environment, context, signal),
  },
});

/** An unstarted actor of `machines/rounds.md`. */
export function createRounds(
  environment: SessionEnvironment,
  task: string,
  params: Record<string, string>,
): AnyActorRef {
  const { iterations = "", mode = "inherit" } = params;
  const input: Context = {
    task,
    iterations,
    mode: mode.toLowerCase(),
    agentModel: environment.agentModel(),
    round: 0,
    changes: [],
  };
  return createActor(compile(ROUNDS, words(environment)), { input });
}
