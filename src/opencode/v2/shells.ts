import { randomUUID } from "node:crypto";
import { processWide } from "../../base/process-wide.ts";
import type { Variables } from "../../base/variables.ts";
import type { Context } from "./api.ts";
import { SHELL } from "./tools.ts";

// OpenCode 2's process has the environment of the terminal that first started it. Each terminal sends its own
// environment for its sessions' shells. A plugin sees that environment only in the hook before a shell starts.

/** A session that LoopCraft creates in another folder inherits the variables of the session that asked for it. */
const inherited = processWide("session variables", new Map<string, Variables>());

export const inheritVariables = (session: string, variables: Variables): void => void inherited.set(session, variables);

const PROBE = `: ${randomUUID()}`;

export const isProbe = (command: string): boolean => command.startsWith(PROBE);

/** Starts a shell as the agent would, reads its environment in the hook, and cancels the shell before it runs. */
async function probe(context: Context, sessionID: string): Promise<Variables | undefined> {
  const command = `${PROBE} ${randomUUID()}`;
  let found: Variables | undefined;
  const hook = await context.shell.hook("create.before", (shell) => {
    if (shell.command !== command) return;
    found = shell.env;
    throw new Error("LoopCraft only reads the environment.");
  });
  const call = { sessionID, signal: new AbortController().signal, progress: async (): Promise<void> => {} };
  const tool = (await context.tool.list()).find(({ id }) => id === SHELL);
  await tool?.execute({ command }, call as never).catch(() => {});
  await hook.dispose();
  return found;
}

/** The variables that the shells of this folder's sessions get. */
export class Shells {
  private readonly known = new Map<string, Variables>();

  constructor(private readonly context: Context) {}

  async variablesOf(session: string): Promise<Variables> {
    const known = inherited.get(session) ?? this.known.get(session);
    if (known) return known;
    const found = (await probe(this.context, session)) ?? process.env;
    this.known.set(session, found);
    return found;
  }

  /** A shell of the session is about to start with these variables. */
  see(session: string, variables: Variables): void {
    this.known.set(session, { ...variables });
  }

  /** The user may be at another terminal now. */
  forget(session: string): void {
    this.known.delete(session);
  }
}
