import { existsSync } from "node:fs";
import { basename } from "node:path";
import { orNothing } from "../../base/problem.ts";
import { findBash } from "../../base/shell.ts";
import { CONFINE, wrapperOf } from "../../sandbox/shell-wrapper.ts";

/** OpenCode does not give these shells to the agent. It would run bash in their place, outside the wrapper. */
const NOT_FOR_AGENTS = ["fish", "nu"];

/** OpenCode 1 has one shell for all sessions. So the wrapper replaces it, and confines a command only on request. */
export class Shell {
  private config?: { shell?: string };
  private wrapper?: string;

  /** If the wrapper cannot be written, OpenCode still starts, and a loop's commands are refused. */
  install(config: { shell?: string }): void {
    const wanted = config.shell || process.env.SHELL;
    const shell = wanted && !NOT_FOR_AGENTS.includes(basename(wanted)) ? wanted : (findBash() ?? "/bin/sh");
    this.config = config;
    this.wrapper = orNothing(() => wrapperOf(shell));
    if (this.wrapper) config.shell = this.wrapper;
  }

  /** The variables that make the wrapper confine one command. An error here keeps OpenCode from running the command. */
  variablesFor(prefix: string): Record<string, string> {
    if (this.wrapper && this.config?.shell === this.wrapper && existsSync(this.wrapper)) return { [CONFINE]: prefix };
    throw new Error(
      "The command was not run, since LoopCraft cannot confine it: its shell was replaced or removed. Report that you are blocked.",
    );
  }
}
