import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { requireLock } from "../base/fence.ts";
import { isInside } from "../base/paths.ts";
import { Problem } from "../base/problem.ts";
import { variables } from "../base/variables.ts";
import { confined } from "../sandbox/current.ts";

const run = promisify(execFile);

/** A git command failed or could not start. The message has git's output. */
export class GitProblem extends Problem {}

export class OutputTooLong extends GitProblem {}

export interface GitOptions {
  input?: string | Uint8Array;
  env?: Record<string, string>;
  signal?: AbortSignal;
  /** An exit code, besides 0, that is not an error. */
  alsoOk?: number;
  /** The arguments that say how git runs hooks. With none, git finds the hooks as the user has set them up. */
  hooks?: string[];
  /** If git prints more, it is ended and `OutputTooLong` is thrown. */
  maxBytes?: number;
}

type Failure = Error & { stdout: Buffer; stderr?: Buffer; code?: number | string };

export const NO_HOOKS: string[] = ["-c", "core.hooksPath=/dev/null"];

/** Otherwise git quotes unusual paths, and may add lines about signatures to `log`, `show` and `reflog`. */
const PLAIN_OUTPUT = ["-c", "core.quotepath=false", "-c", "log.showSignature=false"];

/** The arguments with which git runs none of the agent's code outside the sandbox. */
export function confining(cwd: string, hooks?: string[]): string[] {
  const { sandbox, filters } = confined() ?? {};
  return [...(filters?.(cwd) ?? []), ...(hooks ?? (sandbox && isInside(sandbox.place.root, cwd) ? NO_HOOKS : []))];
}

/**
 * Runs git's plumbing in `cwd`; paths are literal, never patterns. simple-git makes the commits, but it waits
 * 50 ms after each silent command, which would be most of the gap between two steps.
 */
export async function gitBytes(cwd: string, args: string[], options: GitOptions = {}): Promise<Buffer> {
  requireLock();
  const settings = [...PLAIN_OUTPUT, ...confining(cwd, options.hooks)];
  const running = run("git", [...settings, "--literal-pathspecs", ...args], {
    cwd,
    encoding: "buffer",
    maxBuffer: options.maxBytes ?? 512 * 1024 * 1024,
    env: { ...variables(), GIT_OPTIONAL_LOCKS: "0", LC_ALL: "C", ...options.env },
    signal: options.signal,
  });
  // git need not read its input.
  running.child.stdin?.on("error", () => {}).end(options.input);
  try {
    return (await running).stdout;
  } catch (error) {
    const { stdout, stderr = "", message, code } = error as Failure;
    const name = args.find((arg) => /^[a-z-]+$/.test(arg) && !arg.startsWith("-"));
    if (code === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER") throw new OutputTooLong(`git ${name} printed too much.`);
    if (code !== undefined && code === options.alsoOk) return stdout;
    // git quotes a filter's command, which the sandbox has made a page long.
    const said = String(stderr).replace(/ '\/usr\/bin\/env .*/g, " failed");
    throw new GitProblem(`git ${name} failed: ${said.trim() || message}`);
  } finally {
    // A process that is suspended most likely waits for git, and its caller is about to act on git's answer.
    requireLock();
  }
}

export const git = async (cwd: string, args: string[], options?: GitOptions): Promise<string> =>
  (await gitBytes(cwd, args, options)).toString().replace(/\n$/, "");

/** Returns undefined if git fails. Use it for commands that answer "no" with their exit code. */
export const gitOrNothing = (cwd: string, args: string[], options?: GitOptions): Promise<string | undefined> =>
  git(cwd, args, options).catch(() => {
    requireLock();
    return undefined;
  });

/** The records of a command that was given `-z`. */
export const records = (output: string): string[] => output.split("\0").filter(Boolean);
