import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ShellCreateBefore } from "@opencode/plugin/promise/shell";
import { readText } from "../../base/files.ts";
import { shipped } from "../../base/package.ts";
import { orNothing } from "../../base/problem.ts";
import type { Event } from "./api.ts";

const WRAPPER = shipped("src/opencode/v2/recorded-shell");

interface Shell {
  /** The loop's session. */
  root: string;
  command: string;
  /** The folder of the file that holds the shell's process id. */
  folder: string;
  /** OpenCode's id for the shell, once the shell has started. */
  id?: string;
}

/** Tracks the background shells of a loop's agent, so that they can be ended with the agent's turn. */
export class BackgroundShells {
  private readonly shells = new Set<Shell>();

  /** Call before a shell starts. The command stays unchanged, because permission rules are matched against it. */
  record(root: string, shell: ShellCreateBefore): void {
    const folder = mkdtempSync(join(tmpdir(), "loopcraft-shell-"));
    this.shells.add({ root, command: shell.command, folder });
    shell.env = { ...shell.env, LOOPCRAFT_SHELL: shell.shell, LOOPCRAFT_PID_FILE: join(folder, "pid") };
    shell.shell = WRAPPER;
  }

  /** Forgets a shell that has exited, because its process id may be reused. */
  hear({ type, data }: Event): void {
    const shells = [...this.shells];
    if (type === "shell.exited") for (const shell of shells) if (shell.id === data.id) this.forget(shell);
    if (type !== "shell.created" || data.info.shell !== WRAPPER) return;
    const started = shells.find(({ id, command }) => !id && command === data.info.command);
    if (started) started.id = data.info.id;
  }

  /** Each shell leads a process group. */
  endAll(root: string): void {
    for (const shell of [...this.shells].filter((each) => each.root === root)) {
      const pid = Number(readText(join(shell.folder, "pid")));
      if (pid > 1) orNothing(() => process.kill(-pid, "SIGKILL"));
      this.forget(shell);
    }
  }

  private forget(shell: Shell): void {
    this.shells.delete(shell);
    rmSync(shell.folder, { recursive: true, force: true });
  }
}
