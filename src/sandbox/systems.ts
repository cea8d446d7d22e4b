import { shipped } from "../base/package.ts";
import { quoted } from "../base/shell.ts";
import type { Policy } from "./policy.ts";

// For each system, the shell words that run a program under a policy.

/** With these, the launcher's runtime could load the project's code before anything is confined. */
const RUNTIME_VARIABLES = ["NODE_OPTIONS", "NODE_PATH", "NODE_EXTRA_CA_CERTS", "BUN_OPTIONS", "BUN_BE_BUN"];

/** Inside OpenCode, the runtime is OpenCode itself. It would read the project's bunfig.toml and .env. */
const RUNTIME = [process.execPath, ...(process.versions.bun ? ["--config=/dev/null", "--no-env-file"] : [])];

export function withLandlock(policy: Policy): string {
  const unset = RUNTIME_VARIABLES.map((name) => `-u ${name}`);
  const launcher = [...RUNTIME, shipped("src/sandbox/landlock.cjs"), JSON.stringify(policy)].map(quoted);
  const restored = RUNTIME_VARIABLES.map((name) => `\${${name}+"${name}=$${name}"}`);
  return ["/usr/bin/env", ...unset, "BUN_BE_BUN=1", ...launcher, "/usr/bin/env -u BUN_BE_BUN", ...restored].join(" ");
}

/** A profile for macOS's sandbox-exec, in which the last rule that matches decides. */
export function seatbeltProfile({ write, sockets, hidden, readOnly }: Policy): string {
  const beneath = (path: string): string => `(subpath "${path.replace(/["\\]/g, "\\$&")}")`;
  return [
    "(version 1)",
    "(allow default)",
    "(deny file-write*)",
    // A terminal and an open file have no fixed name in /dev.
    ...[...write, "/dev"].map((path) => `(allow file-write* ${beneath(path)})`),
    ...readOnly.map((path) => `(deny file-write* ${beneath(path)})`),
    ...hidden.map((path) => `(deny file-read-data ${beneath(path)})`),
    "(deny network-outbound (remote unix-socket))",
    ...sockets.map((path) => `(allow network-outbound (remote unix-socket ${beneath(path)}))`),
  ].join(" ");
}

/** Landlock cannot leave `readOnly` out of a folder in which files are made, so there it holds only for git. */
export function withPolicy(policy: Policy, root: string): string {
  if (process.platform === "darwin") return `/usr/bin/sandbox-exec -p ${quoted(seatbeltProfile(policy))} /usr/bin/env`;
  const { readOnly } = policy;
  const launch = withLandlock({ ...policy, readOnly: [] });
  if (readOnly.length === 0) return launch;
  const forGit = withLandlock({ write: ["/"], sockets: ["/"], hidden: [], readOnly });
  const path = `PATH=${quoted(shipped("src/sandbox/bin"))}:"$PATH"`;
  return `${launch} ${path} LOOPCRAFT_CHECKOUT=${quoted(root)} LOOPCRAFT_CONFINE_GIT=${quoted(forGit)}`;
}
