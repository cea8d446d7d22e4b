import type { Config } from "../config/config.ts";
import type { Prompts } from "../config/prompts.ts";
import { ATTENDED, actionsSpent, chosenBudget, costSpent, type Limits } from "../session/budget.ts";
import type { AgentModel } from "../session/host.ts";
import type { Sessions } from "../session/sessions.ts";

/** What the functions need of the rest of LoopCraft. */
export interface Environment {
  dir: string;
  sessions: Sessions;
  /** Reads the current config. Throws a Problem if the config is invalid. */
  config(): Config;
  /** Whether a `/loop_start` loop runs in the session. */
  loopRuns(session: string): boolean;
  /** Whether the rounds of `|loop|` would change the files of a loop, in this session or elsewhere in the work tree. */
  loopInTheWay(session: string): Promise<boolean>;
  /** Called when the session's functions have changed. */
  changed(session: string): void;
}

/** The environment of one session's functions. */
export interface SessionEnvironment extends Environment {
  session: string;
  /** The agent and model of the user's last message. */
  agentModel(): AgentModel;
  prompts: Prompts;
  /** Shows text that stays in the conversation. */
  tell(text: string): void;
  /** Like `tell`, but only once in a session for each text. */
  warn(text: string): void;
  toast(text: string): void;
}

export const limitsOf = ({ dir, config }: Environment): Limits => ({
  ...ATTENDED,
  ...chosenBudget(dir, config().budget),
});

/** Counts what the session and its children have spent since the user's last message. */
export function budgetSpent({ sessions, session }: SessionEnvironment, limits?: Limits): boolean {
  const { spent } = sessions.context(session);
  return actionsSpent(spent, limits) || costSpent(spent, limits);
}
