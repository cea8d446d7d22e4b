import type { Message } from "../base/message.ts";
import { Problem } from "../base/problem.ts";
import type { Config } from "../config/config.ts";
import type { AgentCommand, LoopCommand } from "./command.ts";
import type { Snapshot } from "./report/status.ts";

/** A project's folder, and its loop's state when it was last read. */
export interface Place {
  dir: string;
  snapshot?: Snapshot;
}

/** OpenCode ended while it had a command. The driver's next command starts it again. */
export class OpenCodeEnded extends Problem {}

/** Connects to an OpenCode. `opencode/plugin-driver.ts` and `opencode/cli-driver.ts` each implement this. */
export interface Driver {
  readConfig(): Promise<Config>;
  /**
   * Sends the command, if there is one, in the loop's session. Resolves with the loop's message when the loop waits or
   * ends. Rejects if `signal` fires.
   */
  run(place: Place, command: AgentCommand | undefined, signal: AbortSignal): Promise<Message>;
  /** Sends a command whose reply is a model's answer. */
  ask(place: Place, command: LoopCommand, signal: AbortSignal): Promise<Message>;
  /** Sends a command that needs no agent. Only a driver whose OpenCode is already running has this method. */
  give?(place: Place, command: LoopCommand): Promise<Message>;
  /** Makes OpenCode close the folder. */
  release(dir: string): Promise<void>;
}
