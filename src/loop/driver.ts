import type { Message } from "../base/message.ts";
import type { Config } from "../config/config.ts";
import type { AgentCommand, LoopCommand } from "./command.ts";
import type { Snapshot } from "./report/status.ts";

/** A project's folder, and its loop as that was last read. */
export interface Place {
  dir: string;
  snapshot?: Snapshot;
}

/** A process's way to an OpenCode: the one that the plugin runs in, or one that is started for the purpose. */
export interface Driver {
  readConfig(): Promise<Config>;
  /**
   * Gives the command, if there is one, in the loop's session, and stays until the loop waits or ends. It gives what
   * the loop said then. If `signal` fires, this rejects.
   */
  run(place: Place, command: AgentCommand | undefined, signal: AbortSignal): Promise<Message>;
  /** Sends a command whose reply is a model's answer. */
  ask(place: Place, command: LoopCommand, signal: AbortSignal): Promise<Message>;
  /** Gives a command that needs no agent. Only a driver whose OpenCode is running anyway has this. */
  give?(place: Place, command: LoopCommand): Promise<Message>;
  /** Has OpenCode let go of the folder. */
  release(dir: string): Promise<void>;
}
