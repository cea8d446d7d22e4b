import { type AnyActorRef, createActor } from "xstate";
import { messageOf } from "../../base/problem.ts";
import { type Chart, readChart } from "../../chart/chart.ts";
import { compile, type Implementations } from "../../chart/compile.ts";
import type { Config } from "../../config/config.ts";
import type { Limits } from "../../session/budget.ts";
import type { Ending, Prompt } from "../../session/host.ts";
import { budgetSpent, limitsOf, type SessionEnvironment } from "../environment.ts";
import { continuationText } from "./briefing.ts";
import { commandsOf, runCommands } from "./commands.ts";
import { checksDue, earnEvidence } from "./evidence.ts";
import { ENDING_TEXTS, GO_ON, promptLabel } from "./messages.ts";
import type { Roster } from "./roster.ts";
import type { FunctionRun } from "./run.ts";

export const CONTINUATION: Chart = readChart("continuation");

interface Context {
  /** The number of prompts since the user's last message. */
  prompts: number;
  limits?: Config["continuation"] & { budget: Limits };
}

type Event = { type: string; ending: Ending; output?: Context["limits"]; error?: unknown };

const dueIn = (roster: Roster): FunctionRun | undefined => roster.all().find((run) => run.is("due"));

const sessionMax = ({ limits }: Context, roster: Roster): number =>
  Math.max(limits?.max ?? 0, ...roster.running().map(({ definition }) => definition.continue_max ?? 0));

/** Ends a turn: each function completes or becomes due, and the user's message stops counting as an answer. */
function conclude(roster: Roster): void {
  roster.evaluate();
  for (const run of roster.running()) run.send({ type: "idle" });
  roster.sessionStore.message = undefined;
  roster.evaluate();
}

/** Leaving the state cancels a prompt that has not been sent yet. A turn that has begun goes on. */
async function ask(environment: SessionEnvironment, label: string, text: string, signal: AbortSignal): Promise<void> {
  const { sessions, session } = environment;
  const timeoutMs = environment.config().turnTimeoutMinutes * 60_000;
  const agentModel = environment.agentModel();
  const prompt: Prompt = { label, text, agentModel, timeoutMs, limits: limitsOf(environment) };
  const withdrawal = new AbortController();
  signal.addEventListener("abort", () => sessions.context(session).prompt !== prompt && withdrawal.abort());
  if (!signal.aborted) await sessions.ask(session, prompt, withdrawal.signal);
}

function tell(environment: SessionEnvironment, roster: Roster, why: string, context: Context, event: Event): void {
  const { ending, error } = event;
  const name = dueIn(roster)?.name;
  const stop = (reason: string): string => `${name} is not finished: ${reason}. ${GO_ON}`;
  if (why === "error") environment.tell(`The functions cannot continue: ${messageOf(error)}`);
  if (why === "budget") environment.tell(stop(ENDING_TEXTS.budget));
  if (why === "session_max")
    environment.tell(stop(`the session has used its continuation.max of ${sessionMax(context, roster)} prompts`));
  if (why === "ending" && name && ending.kind !== "deleted")
    (ending.kind === "aborted" ? environment.toast : environment.tell)(stop(ENDING_TEXTS[ending.kind]));
}

const cooldownMs = ({ limits }: Context): number => (limits?.cooldownSeconds ?? 0) * 1000;

const implementations = (environment: SessionEnvironment, roster: Roster): Implementations<Context, Event> => ({
  guards: {
    finished: (_, { ending }) => ending.kind === "finished",
    loop_runs: () => environment.loopRuns(environment.session),
    checks_due: () => roster.running().some((run) => checksDue(run) || commandsOf(run).length > 0),
    function_due: () => dueIn(roster) !== undefined,
    prompted: (_, __, count) => dueIn(roster)?.memory.prompts === Number(count),
    budget_spent: ({ limits }) => budgetSpent(environment, limits?.budget),
    session_spent: (context) => context.prompts >= sessionMax(context, roster),
  },
  updates: { reset_count: () => ({ prompts: 0 }), count_prompt: ({ prompts }) => ({ prompts: prompts + 1 }) },
  keep: ({ limits }, { output }) => ({ limits: output ?? limits }),
  takes: { tell: ["error", "ending", "budget", "session_max"] },
  delays: { cooldown: cooldownMs, triple_cooldown: (context) => 3 * cooldownMs(context) },
  actions: {
    conclude: () => conclude(roster),
    tell: (context, event, why) => tell(environment, roster, why, context, event),
  },
  actors: {
    async run_checks(_, signal): Promise<void> {
      await environment.sessions.host.workFor(environment.session, async () => {
        await runCommands(roster.running(), environment, signal);
        await earnEvidence(roster.running().filter(checksDue), environment, signal);
      });
    },
    read_limits: async () => ({ ...environment.config().continuation, budget: limitsOf(environment) }),
    pass_approval: (_, signal) => ask(environment, "Approved.", environment.prompts("function-approved"), signal),
    async prompt(_, signal): Promise<void> {
      const run = dueIn(roster) as FunctionRun;
      const text = continuationText(run, roster.library.produced, environment.prompts);
      run.send({ type: "prompted" });
      roster.evaluate();
      await ask(environment, promptLabel(run), text, signal);
    },
  },
});

/** A started actor of `machines/continuation.md`. */
export function startContinuation(environment: SessionEnvironment, roster: Roster): AnyActorRef {
  const actor = createActor(compile(CONTINUATION, implementations(environment, roster)), { input: { prompts: 0 } });
  actor.subscribe({ error: (error) => environment.tell(`The functions cannot continue: ${messageOf(error)}`) });
  return actor.start();
}
