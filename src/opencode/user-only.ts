import { Problem } from "../base/problem.ts";
import { variableOfClients, WORKS_FOR } from "../base/processes.ts";

/** Anyone may send these commands, because they only show something or stop the work. */
const OPEN_TO_ALL = ["loop_status", "loop_list", "loop_pause", "loop_stop", "functions"];

/**
 * The agent's shell can find OpenCode's address and password, and a request does not say who made it. So a command is
 * refused while a program of the agent's is connected to this OpenCode.
 */
export async function requireUser(command: string, dir: string): Promise<void> {
  const repositories = OPEN_TO_ALL.includes(command) ? [] : variableOfClients(WORKS_FOR);
  if (repositories.length === 0) return;
  const { findRepository } = await import("../git/repository.ts");
  if (repositories.includes((await findRepository(dir))?.commonDir ?? ""))
    throw new Problem(
      `/${command} was refused, since a program that the agent started is connected to OpenCode. Only the user can change a loop. If you typed this, pause the loop and type it again.`,
    );
}
