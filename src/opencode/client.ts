import type { Reply } from "../base/message.ts";
import type { Variables } from "../base/variables.ts";
import type { LoopCommand } from "../loop/command.ts";
import type { AgentModel } from "../session/host.ts";

// The interface for a process that starts its own OpenCode. `v1/client.ts` and `v2/client.ts` implement it.

/** The folder and session that commands are sent to. OpenCode chooses whatever `agentModel` leaves out. */
export interface SessionTarget {
  dir: string;
  session: string;
  agentModel: Partial<AgentModel>;
}

/** A request for a permission, or a question, that the agent waits on. */
interface Asked {
  dir: string;
  session: string;
  id: string;
}

export interface Client {
  /** Resolves when OpenCode has loaded the folder's plugins. In a worktree, LoopCraft is given these options. */
  open(dir: string, options: Record<string, unknown>): Promise<void>;
  /** The `known` session if it is still in that folder, and otherwise a new one there. */
  sessionIn(dir: string, known: string | undefined): Promise<string>;
  /** The command arrives at `Instance.receive`, in the plugin. */
  send(target: SessionTarget, command: LoopCommand): Promise<Reply>;
  /** Sends a message as the user. Resolves after the loop has received the message. */
  say(target: SessionTarget, text: string): Promise<void>;
  /** Answers a request for permission. A refusal that has a message lets the turn go on. */
  answer(asked: Asked, isAllowed: boolean, message?: string): Promise<void>;
  dismiss(asked: Asked): Promise<void>;
  /** Unloads a folder. This pauses a loop that still runs there, and lets `notify` finish. */
  close(dir: string): Promise<void>;
}

/** How one version of OpenCode is started on loopback, behind a password, with this plugin. */
export interface Serving {
  args: string[];
  variables(password: string, isAttended: boolean): Variables;
  /** Finds the address in what OpenCode prints. */
  address: RegExp;
  /** Whether OpenCode shuts down cleanly when its standard input closes. */
  endsWithInput: boolean;
  connect(address: string, authorization: string): Client;
}
