import { existsSync, readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { orNothing } from "./problem.ts";

const GRACE_MS = 1000;

/** A process may end at any moment, and another user's cannot be read. */
const read = (pid: string, file: string): string => orNothing(() => readFileSync(`/proc/${pid}/${file}`, "utf8")) ?? "";

/**
 * Ends the processes that were started with this variable, and gives their commands. A process can leave its group
 * and its parent, but it keeps its environment. Only Linux shows that.
 */
export async function endProcessesWith(name: string, value: string): Promise<string[]> {
  const has = (pid: string): boolean => `\0${read(pid, "environ")}`.includes(`\0${name}=${value}\0`);
  const found = (existsSync("/proc") ? readdirSync("/proc") : []).filter((pid) => /^\d+$/.test(pid) && has(pid));
  const commands = found.map((pid) => read(pid, "cmdline").replaceAll("\0", " ").trim());
  const signal = (name: NodeJS.Signals): void => {
    for (const pid of found.filter(has)) orNothing(() => process.kill(Number(pid), name));
  };
  signal("SIGTERM");
  for (let waited = 0; waited < GRACE_MS && found.some(has); waited += 20) await sleep(20);
  signal("SIGKILL");
  return commands;
}
