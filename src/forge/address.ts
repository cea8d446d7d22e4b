import { variables } from "../base/variables.ts";
import { gitOrNothing } from "../git/git.ts";
import type { Repository } from "../git/repository.ts";

/** Where a repository is on a forge. The path is `owner/name` on GitHub, and may be longer elsewhere. */
export interface Address {
  host: string;
  path: string;
}

const WITH_SCHEME = /^(https?|ssh|git|git\+ssh):\/\/(?:[^@/]+@)?([^/:]+)(?::\d+)?\/(.+?)(?:\.git)?\/?$/;
const LIKE_SCP = /^()(?:[^@/]+@)?([^/:]+):(?!\/\/)\/?(.+?)(?:\.git)?\/?$/;

/** ssh's config may give a host another name. `ssh -G` prints that config, and connects to nothing. */
async function realHost(alias: string): Promise<string> {
  const { execa } = await import("execa");
  const options = { env: variables(), extendEnv: false, stdin: "ignore", reject: false } as const;
  const { stdout = "" } = await execa("ssh", ["-G", "--", alias], options);
  const host = /^hostname (.+)$/m.exec(stdout)?.[1] ?? alias;
  // GitHub serves SSH on port 443 under this name.
  return host === "ssh.github.com" ? "github.com" : host;
}

/** Returns undefined for a folder on this machine. */
export async function addressOf(url: string): Promise<Address | undefined> {
  const [, scheme, host, path] = WITH_SCHEME.exec(url) ?? LIKE_SCP.exec(url) ?? [];
  if (!host || !path) return undefined;
  const isSsh = !scheme || scheme.endsWith("ssh");
  return { host: (isSsh && host !== "github.com" ? await realHost(host) : host).toLowerCase(), path };
}

/** `insteadOf` may lead from a short name to the forge, or from the forge to a mirror. */
export async function addressOfRemote({ root }: Repository, remote: string): Promise<Address | undefined> {
  const written = await addressOf((await gitOrNothing(root, ["config", `remote.${remote}.url`])) ?? "");
  if (written?.host.includes(".")) return written;
  return (await addressOf((await gitOrNothing(root, ["remote", "get-url", "--", remote])) ?? "")) ?? written;
}
