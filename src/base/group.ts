import { type ChildProcess, spawn } from "node:child_process";

// A detached child leads a process group, so the child and everything that it started can be ended together.

/**
 * Starts a shell that kills the child's group when this process dies, even by `kill -9`. The shell notices that its
 * input has closed, and first gives the child `graceSeconds` to exit.
 */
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
    // The group has already ended.
  }
}
