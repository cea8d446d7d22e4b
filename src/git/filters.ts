import { quoted } from "../base/shell.ts";
import type { Confined } from "../sandbox/current.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { gitOrNothing, records } from "./git.ts";

/** Git LFS runs none of the project's code, and it needs the user's credentials to download. */
const LFS = /^git[- ]lfs [\w -]*(%f)?$/;

/** A filter may be a script in the project, which the agent can edit. So each filter is made to run in the sandbox. */
export async function withFilters(sandbox: Sandbox | undefined): Promise<Confined> {
  if (!sandbox) return { filters: [] };
  const query = ["config", "-z", "--get-regexp", "^filter\\..*\\.(clean|smudge|process)$"];
  const listed = (await gitOrNothing(sandbox.place.settingsDir, query)) ?? "";
  // The last value of a key is the one that counts.
  const commands = new Map(records(listed).map((record) => record.split(/\n(.*)/s, 2) as [string, string | undefined]));
  const filters = [...commands].flatMap(([key, command]) => {
    if (!command || LFS.test(command)) return [];
    const shell = `${sandbox.prefix({ purpose: "hook" })} /bin/sh -c`;
    if (key.endsWith(".process")) return ["-c", `${key}=${shell} ${quoted(command)}`];
    return ["-c", `${key}=${shell.replaceAll("%", "%%")} ${quoted(command.replaceAll("%f", '"$1"'))} sh %f`];
  });
  return { sandbox, filters };
}
