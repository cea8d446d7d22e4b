import { requireLock } from "../base/fence.ts";
import { endProcessesWith } from "../base/processes.ts";
import { oneLine, some } from "../base/text.ts";

const MARK = "LOOPCRAFT_TURN";

/** Finds and ends the processes that the agent has left running. A check might otherwise reach its dev server. */
export class Shells {
  /** Scanning all processes is slow, so it is done only after a shell has run, or after a restart. */
  private used = true;

  constructor(private readonly loop: string) {}

  /** The variables for a shell of the agent's. */
  mark(): Record<string, string> {
    this.used = true;
    return { [MARK]: this.loop };
  }

  /** Returns a line that names the programs that were ended, or "". */
  async endLeftovers(): Promise<string> {
    // The agent of the process that has taken the loop over has the same mark.
    requireLock();
    const ended = this.used ? await endProcessesWith(MARK, this.loop) : [];
    this.used = false;
    // Arguments may hold a secret.
    const programs = [...new Set(ended.map((command) => oneLine(command.split(" ")[0] ?? "", 60)))];
    return programs.length > 0 ? `Ended what the agent left running: ${some(programs)}` : "";
  }
}
