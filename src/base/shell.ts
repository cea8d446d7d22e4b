import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { cut, Excerpt } from "./excerpt.ts";
import { endGroup, watchdog } from "./group.ts";
import { variables } from "./variables.ts";
import { writeText } from "./write.ts";

/** `missing` means that the command was not found, is not executable, or has a syntax error. */
export type Outcome = "passed" | "failed" | "timeout" | "missing";

export interface ShellOptions {
  cwd: string;
  /** Variables to add to those of `variables()`. */
  env?: Record<string, string | undefined>;
  input?: string;
  timeoutMs: number;
  signal?: AbortSignal;
  /** The output is written to this file when the command ends. */
  logFile?: string;
  /** Hides the secrets in the output. It gets the output before that is shortened or written. */
  mask?: (output: string) => Promise<string>;
  /** Is called with each line of output, without ANSI codes. */
  onLine?: (line: string) => void;
}

export interface ShellResult {
  outcome: Outcome;
  exitCode?: number;
  ms: number;
  /** The head and tail of stdout and stderr together. */
  output: string;
}

export const OUTPUT_LIMIT = 32_000;
const LOG_LIMIT = 4_000_000;
const LINE_LIMIT = 64_000;
const GRACE_MS = 1000;

/** Text as one word of a shell command. */
export const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** The agent tries a check in bash, and /bin/sh may be a shell with no `[[` or `source`. */
export const findBash = (): string | undefined =>
  [...(variables().PATH ?? "").split(delimiter), "/bin"]
    .filter(isAbsolute)
    .map((folder) => join(folder, "bash"))
    .find(existsSync);

/** Runs `command` in its own process group, and always ends that group afterwards. Rejects when aborted. */
export async function runShell(command: string, options: ShellOptions): Promise<ShellResult> {
  options.signal?.throwIfAborted();
  const began = Date.now();
  const log = new Excerpt(LOG_LIMIT);
  const child = start(command, options);
  for (const stream of [child.stdout, child.stderr]) if (stream) read(stream, log, options.onLine);
  const late = await supervise(child, options);
  const ms = Date.now() - began;
  const plain = stripVTControlCharacters(log.text());
  const text = (await options.mask?.(plain)) ?? plain;
  if (options.logFile) writeText(options.logFile, text, { flush: false });
  options.signal?.throwIfAborted();
  const exitCode = late ? undefined : (child.exitCode ?? undefined);
  const output = cut(text, OUTPUT_LIMIT).trim();
  return { outcome: late ? "timeout" : outcomeOf(exitCode, output), exitCode, ms, output };
}

function outcomeOf(exitCode: number | undefined, output: string): Outcome {
  if (exitCode === 0) return "passed";
  if (exitCode === 126 || (exitCode === 2 && /^\S*sh: (-c: line )?\d+: (syntax error|unexpected EOF)/i.test(output)))
    return "missing";
  return exitCode === 127 ? "missing" : "failed";
}

function start(command: string, { cwd, env, input }: ShellOptions): ChildProcess {
  const { OPENCODE_SERVER_PASSWORD: _secret, NODE_TEST_CONTEXT: _silences, ...handed } = { ...variables(), ...env };
  // One pipe keeps the order of the two streams, which Cargo's results depend on.
  const child = spawn(`exec 2>&1; ${command}`, {
    cwd,
    env: handed,
    shell: findBash() ?? true,
    detached: true,
    stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe"],
  });
  // A command need not read its input.
  child.stdin?.on("error", () => {}).end(input);
  return child;
}

function read(stream: Readable, log: Excerpt, onLine: ShellOptions["onLine"]): void {
  let rest = "";
  const tell = (line: string): void => onLine?.(line.includes("\x1b") ? stripVTControlCharacters(line) : line);
  stream.setEncoding("utf8").on("data", (chunk: string) => {
    log.add(chunk);
    if (!onLine) return;
    const lines = (rest + chunk).split(/\r?\n/);
    rest = (lines.pop() ?? "").slice(0, LINE_LIMIT);
    for (const line of lines) tell(line);
  });
  stream.on("end", () => rest && tell(rest));
}

/** Waits for the command to exit, time out or be aborted, and ends its group. Returns true if it was cut short. */
async function supervise(child: ChildProcess, { timeoutMs, signal }: ShellOptions): Promise<boolean> {
  const exited = once(child, "exit");
  const closed = new Promise((done) => child.once("close", done));
  const guard = watchdog(child);
  const inTime = await within(timeoutMs, exited, signal);
  if (!inTime) {
    endGroup(child, "SIGTERM");
    await within(GRACE_MS, exited);
  }
  endGroup(child, "SIGKILL");
  guard?.kill("SIGKILL");
  // A daemon that has left the group may hold the pipe open for ever.
  if (!(await within(GRACE_MS, closed))) for (const stream of child.stdio) stream?.destroy();
  return !inTime;
}

async function within(ms: number, event: Promise<unknown>, signal?: AbortSignal): Promise<boolean> {
  const timer = new AbortController();
  const stop = (): void => timer.abort();
  signal?.addEventListener("abort", stop);
  try {
    const limit = sleep(Math.min(ms, 2 ** 31 - 1), false, { signal: timer.signal }).catch(() => false);
    return await Promise.race([event.then(() => true), limit]);
  } finally {
    signal?.removeEventListener("abort", stop);
    stop();
  }
}
