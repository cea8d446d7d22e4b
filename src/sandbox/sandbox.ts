import picomatch from "picomatch";
import { realPath } from "../base/paths.ts";
import { findBash, quoted, runShell, type ShellOptions, type ShellResult } from "../base/shell.ts";
import { type Variables, variables } from "../base/variables.ts";
import type { Allowed, Config } from "../config/config.ts";
import { type Blocked, blockedIn, describeBlocked } from "./blocked.ts";
import { REGISTRY_VARIABLE, SECRET_VARIABLE } from "./defaults.ts";
import { npmrcFilesWithTokens, variablesForNpmrc } from "./npmrc.ts";
import { foldersOf } from "./paths.ts";
import { type Confinement, type Place, policyFor, type Request, temporaryFolderOf } from "./policy.ts";
import { withPolicy } from "./systems.ts";

/** Runs a command that may run the agent's code. */
export type Exec = (command: string, options: ShellOptions & Request) => Promise<ShellResult>;

/** Confines the commands of one work tree and its copies. */
export class Sandbox {
  private readonly allowed: Allowed;

  /** `onBlocked` is told what a failed command was not allowed to do. */
  constructor(
    readonly place: Place,
    setting: Config["sandbox"],
    private readonly onBlocked?: (blocked: Blocked[]) => void,
  ) {
    this.allowed = typeof setting === "object" ? setting : {};
  }

  confinement(request: Request = {}, env: Variables = variables()): Confinement {
    const isSetup = request.purpose === "setup";
    const isListed = picomatch(this.allowed.env ?? []);
    const unset = Object.keys(env).filter(
      (name) =>
        env[name] && SECRET_VARIABLE.test(name) && !isListed(name) && !(isSetup && REGISTRY_VARIABLE.test(name)),
    );
    const policy = policyFor(this.place, this.allowed, request, env, isSetup ? [] : npmrcFilesWithTokens(env));
    return { ...policy, unset, home: realPath(foldersOf(env).HOME) };
  }

  /** Shell words to put before a program and its arguments, so that the program runs confined. */
  prefix(request: Request = {}, env: Variables = variables()): string {
    const { unset, home: _, ...policy } = this.confinement(request, env);
    const temporary = temporaryFolderOf(this.place.root);
    const set = {
      TMPDIR: temporary,
      CHROME_CONFIG_HOME: temporary,
      // Java ignores TMPDIR. It prints a line about this variable, so it gets the variable only where it needs it.
      ...(!policy.write.includes(realPath("/tmp")) && {
        JAVA_TOOL_OPTIONS: `${env.JAVA_TOOL_OPTIONS ?? ""} -Djava.io.tmpdir="${temporary}"`,
      }),
      ...variablesForNpmrc(env, this.place.root, (file) => policy.hidden.includes(realPath(file))),
    };
    return [
      "/usr/bin/env",
      ...unset.map((name) => `-u ${quoted(name)}`),
      withPolicy(policy, realPath(this.place.root)),
      ...Object.entries(set).map(([name, value]) => quoted(`${name}=${value}`)),
    ].join(" ");
  }

  /** What the sandbox has kept a command from doing, to judge by the command's output. */
  blockedIn(output: string, request: Request = {}, env: Variables = variables()): Blocked[] {
    const blocked = blockedIn(output, () => this.confinement(request, env), this.place, request.cwd);
    if (blocked.length > 0) this.onBlocked?.(blocked);
    return blocked;
  }

  readonly exec: Exec = async (command, options) => {
    const env = { ...variables(), ...options.env };
    const shell = quoted(findBash() ?? "/bin/sh");
    const result = await runShell(`exec ${this.prefix(options, env)} ${shell} -c ${quoted(command)}`, options);
    const blocked = result.outcome === "passed" ? [] : this.blockedIn(result.output, options, env);
    return { ...result, output: [result.output, ...blocked.map(describeBlocked)].join("\n") };
  };
}
