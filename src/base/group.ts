import { type ChildProcess, spawn } from "node:child_process";

// A child that is started detached leads a process group, which can be ended with all that it has started.

export const WINDOWS = process.platform === "win32";

/** Its input closes when this process dies, even by `kill -9`, and it then ends the group, after these seconds. */
export function watchdog({ pid }: ChildProcess, graceSeconds = 0): ChildProcess | undefined {
  if (!pid) return undefined;
  const script = `read _; i=0; while [ $i -lt ${graceSeconds} ] && kill -s 0 ${pid}; do sleep 1; i=$((i + 1)); done; kill -s KILL -- -${pid}`;
  return spawn("/bin/sh", ["-c", script], { detached: true, stdio: ["pipe", "ignore", "ignore"] }).on(
    "error",
    () => {},
  );
}

export function endGroup({ pid }: ChildProcess, signal: NodeJS.Signals): void {
  try {
    if (pid) process.kill(-pid, signal);
  } catch {
    // Nothing was left of it.
  }
}
