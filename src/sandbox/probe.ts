import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { FILES } from "../base/files.ts";
import { realPath } from "../base/paths.ts";
import { Problem } from "../base/problem.ts";
import { runShell } from "../base/shell.ts";
import { oneLine } from "../base/text.ts";
import type { Config } from "../config/config.ts";
import { isSandboxOn } from "./switch.ts";
import { withPolicy } from "./systems.ts";

const PROBE_MS = 60_000;
const TRY_WRITING = `/bin/sh -c 'echo > ../outside; echo > inside && echo "version $LOOPCRAFT_LANDLOCK"'`;

const UNCONFINED = "No sandbox: the agent's commands and the checks have all of your rights.";

/** What each version of Landlock confines. */
export function describeLandlock(version: number): string {
  if (version >= 9) return "Sandbox: files, signals and Unix sockets are confined. The network is open.";
  const sockets = "Unix sockets, such as Docker's";
  if (version >= 6) return `Sandbox: files and signals are confined. The network and ${sockets}, are open.`;
  const truncating = version < 3 ? ", but any file can still be emptied" : "";
  return `Sandbox: files are confined${truncating}. The network, signals and ${sockets}, are open.`;
}

const ON_MACOS = "Sandbox: files and Unix sockets are confined. The network, signals and the Keychain are open.";

/** Runs a confined command, and sees that it can write inside its folder and cannot write outside. */
async function probe(): Promise<string> {
  const folder = realPath(mkdtempSync(join(tmpdir(), "loopcraft-")));
  const cwd = join(folder, "own");
  try {
    mkdirSync(cwd);
    const prefix = withPolicy({ write: [cwd], sockets: [], hidden: [], readOnly: [] }, cwd);
    const { outcome, output } = await runShell(`exec ${prefix} ${TRY_WRITING}`, { cwd, timeoutMs: PROBE_MS });
    const hasEscaped = existsSync(join(folder, "outside"));
    if (outcome === "passed" && !hasEscaped)
      return process.platform === "darwin" ? ON_MACOS : describeLandlock(Number(/^version (\d+)$/m.exec(output)?.[1]));
    const cause = hasEscaped ? "A confined command could write outside its folder" : oneLine(output, 300);
    throw new Problem(
      `This system cannot confine the agent's commands. ${cause}.\nTo run them with all of your rights, add --no-sandbox to the command, or put "sandbox": false in ${FILES.config}.`,
    );
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

let proven: Promise<string> | undefined;

/** Says what is confined on this machine. Throws a Problem if the sandbox is on and does not work here. */
export function requireSandbox(setting: Config["sandbox"]): Promise<string> {
  if (!isSandboxOn(setting)) return Promise.resolve(UNCONFINED);
  proven ??= probe().catch((error: unknown) => {
    proven = undefined;
    throw error;
  });
  return proven;
}
