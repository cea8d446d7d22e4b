import { dataHome, isInside, realPath } from "../base/paths.ts";
import { quoted } from "../base/shell.ts";
import type { Config } from "../config/config.ts";
import { type Confined, whileConfined } from "../sandbox/current.ts";
import { Sandbox } from "../sandbox/sandbox.ts";
import { isSandboxOn } from "../sandbox/switch.ts";
import { gitOrNothing, records } from "./git.ts";
import type { Repository } from "./repository.ts";

/** Git LFS runs none of the project's code, and it needs the user's credentials to download. */
const LFS = /^git[- ]lfs [\w -]*(%f)?$/;

/** A filter may be a script in the project, which the agent can edit. So each filter is made to run in the sandbox. */
export async function withFilters(sandbox: Sandbox | undefined): Promise<Confined> {
  if (!sandbox) return {};
  const query = ["config", "-z", "--get-regexp", "^filter\\..*\\.(clean|smudge|process)$"];
  const listed = (await gitOrNothing(sandbox.place.settingsDir, query)) ?? "";
  // The last value of a key is the one that counts.
  const commands = new Map(records(listed).map((record) => record.split(/\n(.*)/s, 2) as [string, string | undefined]));
  const own = [...commands].filter(([, command]) => command && !LFS.test(command));
  if (own.length === 0) return { sandbox };
  // Making a policy reads the disk, and git is called a dozen times between two steps.
  const byFolder = new Map<string, string[]>();
  const filters = (cwd: string): string[] => {
    const settings =
      byFolder.get(cwd) ?? own.flatMap(([key, command = ""]) => confinedFilter(sandbox, cwd, key, command));
    byFolder.set(cwd, settings);
    return settings;
  };
  return { sandbox, filters };
}

function confinedFilter(sandbox: Sandbox, cwd: string, key: string, command: string): string[] {
  // The copies are hidden from a command that runs anywhere else.
  const isInCopy = isInside(realPath(dataHome("copies")), realPath(cwd));
  const shell = `${sandbox.prefix({ purpose: "hook", cwd: isInCopy ? cwd : undefined })} /bin/sh -c`;
  if (key.endsWith(".process")) return ["-c", `${key}=${shell} ${quoted(command)}`];
  return ["-c", `${key}=${shell.replaceAll("%", "%%")} ${quoted(command.replaceAll("%f", '"$1"'))} sh %f`];
}

/** Runs `work` confined to the work tree at `root`, with the settings of `checkout`. This is for work outside a loop. */
export async function whileConfinedTo<T>(
  checkout: Repository,
  root: string,
  setting: Config["sandbox"],
  work: () => Promise<T>,
): Promise<T> {
  const place = { root, commonDir: checkout.commonDir, settingsDir: checkout.dir };
  return whileConfined(await withFilters(isSandboxOn(setting) ? new Sandbox(place, setting) : undefined), work);
}
