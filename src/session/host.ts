import { z } from "zod";
import { forOpenCode, type Message, type Reply } from "../base/message.ts";
import type { Limits } from "./budget.ts";

/** The agent and model that answer. */
export const AgentModel = z.object({
  agent: z.string(),
  /** `provider/model` */
  model: z.string(),
  variant: z.string().optional(),
});
export type AgentModel = z.output<typeof AgentModel>;

/** A toast with `error` ends a run of the `loopcraft` command. */
export type Severity = "info" | "warning" | "error";

export interface Prompt {
  /** The line that the user sees. */
  label: string;
  /** Extra text after the label, which only OpenCode shows. */
  aside?: string;
  /** What the model is sent. */
  text: string;
  agentModel: AgentModel;
  timeoutMs: number;
  /** The turn is stopped when the session's spending since the user's last message reaches these limits. */
  limits?: Limits;
  /** Groups the prompts of one piece of work. Once a new chapter begins, the model no longer sees earlier ones. */
  chapter?: string;
}

export const ENDINGS = [
  "finished",
  "aborted",
  "rejected",
  "rate_limited",
  "overloaded",
  "garbled",
  "out_of_quota",
  "failed",
  "repeating",
  "timeout",
  "budget",
  "deleted",
] as const;

export const Ending = z.object({
  kind: z.enum(ENDINGS),
  /** For a finished turn, the text of the agent's last message. Otherwise, what went wrong. */
  text: z.string(),
  /** The id of the turn's last message. */
  id: z.string().optional(),
});
export type Ending = z.output<typeof Ending>;

/** The provider's errors that a retry may get past, with the text that the user sees. */
export const TRANSIENT_ERRORS: Partial<Record<Ending["kind"], string>> = {
  rate_limited: "The provider's rate limit was hit",
  overloaded: "The provider is down or overloaded",
  garbled: "The model's answer was malformed",
};

export const isTransientError = (ending: Ending | undefined): boolean =>
  ending !== undefined && ending.kind in TRANSIENT_ERRORS;

/** The text that the user sees with a prompt. The model does not get it. */
export const shownWith = ({ label, aside }: Prompt, notes: string[]): string =>
  [...notes, forOpenCode({ text: label, aside })].join("\n\n");

export interface Note {
  text: string;
  agentModel?: AgentModel;
  /** Set if the note answers a command. */
  outcome?: Reply["outcome"];
}

/** What the loop and the functions need of OpenCode, of either version. */
export interface Host {
  /** Resolves when the turn is over. The notes are shown with the prompt. */
  prompt(session: string, prompt: Prompt, notes: string[]): Promise<Ending>;
  /** Shows text in an idle session. The model does not see the text. */
  note(session: string, note: Note, signal: AbortSignal): Promise<void>;
  toast(message: Message | string, variant?: Severity): void;
  abort(session: string): Promise<void>;
  isBusy(session: string): Promise<boolean>;
  /** How the last turn ended, if there was one. */
  lastEnding(session: string): Promise<Ending | undefined>;
  /** All that the agent has written since the last prompt. */
  turnText(session: string): Promise<string>;
  createChild(parent: string, title: string, access: "read" | "all"): Promise<string>;
  remove(session: string): Promise<void>;
  /** Throws a Problem unless the agent may edit files and each of the models exists. */
  requireAble(agent: string, models: string[]): Promise<void>;
  /** Runs `work` with the environment of the session's shell. OpenCode keeps the folder loaded meanwhile. */
  workFor<T>(session: string, work: () => Promise<T>): Promise<T>;
  /** Ends the shells and subagents that OpenCode runs in the background for a loop's session. */
  endBackground(session: string): Promise<void>;
  log(level: "debug" | "info" | "warn" | "error", message: string, extra?: Record<string, unknown>): void;
}
