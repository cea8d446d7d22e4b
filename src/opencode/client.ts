import type { Reply } from "../base/message.ts";
import type { Variables } from "../base/variables.ts";
import type { LoopCommand } from "../loop/command.ts";
import type { AgentModel } from "../session/host.ts";

// The seam for a process that starts an OpenCode of its own. `v1/client.ts` and `v2/client.ts` implement it.

/** A user's place in OpenCode. What `agentModel` leaves out, OpenCode chooses. */
export interface Seat {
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
  /** Resolves when OpenCode has loaded the folder's plugins. A background loop's worktree gets these options for ours. */
  open(dir: string, options: Record<string, unknown>): Promise<void>;
  /** The `known` session if it is still in that folder, and otherwise a new one there. */
  sessionIn(dir: string, known: string | undefined): Promise<string>;
  send(seat: Seat, command: LoopCommand): Promise<Reply>;
  /** Sends a message of the user's. The loop has heard it when this resolves. */
  say(seat: Seat, text: string): Promise<void>;
  /** A refusal with a message lets the turn go on. */
  answer(asked: Asked, isAllowed: boolean, message?: string): Promise<void>;
  dismiss(asked: Asked): Promise<void>;
  /** Has OpenCode let go of a folder. This pauses a loop that still runs there, and lets `notify` finish. */
  close(dir: string): Promise<void>;
}

/** How one version of OpenCode is started on loopback, behind a password, with this plugin. */
export interface Serving {
  args: string[];
  variables(password: string, isAttended: boolean): Variables;
  /** Finds the address in what OpenCode prints. */
  address: RegExp;
  /** Whether it shuts down in good order when its standard input closes. */
  endsWithInput: boolean;
  connect(address: string, authorization: string): Client;
}
