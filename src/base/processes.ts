import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { orNothing } from "./problem.ts";

const GRACE_MS = 1000;

/** This variable is set in the shell of a loop's agent. Its value is the repository's git folder. */
export const WORKS_FOR = "LOOPCRAFT_AGENT";

/** Returns "" if the process has ended, or belongs to another user. */
const read = (pid: string, file: string): string => orNothing(() => readFileSync(`/proc/${pid}/${file}`, "utf8")) ?? "";

const allProcesses = (): string[] =>
  (existsSync("/proc") ? readdirSync("/proc") : []).filter((pid) => /^\d+$/.test(pid));

const variableOf = (pid: string, name: string): string | undefined =>
  read(pid, "environ")
    .split("\0")
    .find((entry) => entry.startsWith(`${name}=`))
    ?.slice(name.length + 1);

/**
 * Ends the processes that have this environment variable, and returns their command lines. A process can leave its
 * group and its parent, but it keeps its environment. Works on Linux only.
 */
export async function endProcessesWith(name: string, value: string): Promise<string[]> {
  const has = (pid: string): boolean => variableOf(pid, name) === value;
  const found = allProcesses().filter(has);
  const commands = found.map((pid) => read(pid, "cmdline").replaceAll("\0", " ").trim());
  const signal = (name: NodeJS.Signals): void => {
    for (const pid of found.filter(has)) orNothing(() => process.kill(Number(pid), name));
  };
  signal("SIGTERM");
  for (let waited = 0; waited < GRACE_MS && found.some(has); waited += 20) await sleep(20);
  signal("SIGKILL");
  return commands;
}

/** A process's TCP connections, each as its own port and the port at the other end. */
function connectionsOf(pid: string): { own: string; other: string }[] {
  const descriptors = orNothing(() => readdirSync(`/proc/${pid}/fd`)) ?? [];
  const open = new Set(descriptors.map((fd) => orNothing(() => readlinkSync(`/proc/${pid}/fd/${fd}`))));
  const rows = `${read(pid, "net/tcp")}${read(pid, "net/tcp6")}`.split("\n").map((row) => row.trim().split(/\s+/));
  const portOf = (address = ""): string => address.split(":")[1] ?? "";
  return rows
    .filter((columns) => open.has(`socket:[${columns[9]}]`))
    .map(([, own, other]) => ({ own: portOf(own), other: portOf(other) }));
}

/** The values of a variable in the processes that have a TCP connection to this process. Works on Linux only. */
export function variableOfClients(name: string): string[] {
  const marked = allProcesses().filter((pid) => pid !== `${process.pid}` && variableOf(pid, name));
  const ours = marked.length > 0 ? connectionsOf("self") : [];
  const isClient = (pid: string): boolean =>
    connectionsOf(pid).some((theirs) => ours.some(({ own, other }) => own === theirs.other && other === theirs.own));
  return marked.filter(isClient).flatMap((pid) => variableOf(pid, name) ?? []);
}
