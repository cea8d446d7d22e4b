import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../base/files.ts";
import { union } from "../base/lists.ts";
import { gitOrNothing } from "../git/git.ts";
import { listRefs, type Repository } from "../git/repository.ts";

type Remotes = Record<string, string>;

/** Where a command can begin: after an operator or a wrapper such as `sudo` or `sh -c`, with any variables. */
const START = String.raw`(?:^|[;&|({\n\x60]|\b(?:then|do|else|sudo|command|exec|env|time|nohup|xargs|timeout\s+\S+)\s|\s-\w*c\s+["'])\s*(?:\w+=\S*\s+)*`;
const OPTIONS = String.raw`(?:\s+(?:(?:-[Cc]|--git-dir|--work-tree)\s+(?:"[^"]*"|'[^']*'|\S+)|-\S+)){0,8}`;
const PUSH = new RegExp(String.raw`${START}(?:\S*/)?git${OPTIONS}\s+(?:subtree\s+)?push(?![\w-])`);

/** The text of a here-document is data, such as a script that is being written. */
const HERE_DOCUMENT = /<<-?\s*["']?(\w+)["']?(.*)\n[\s\S]*?\n\s*\1(?=\n|$)/g;

export const isPush = (command: string): boolean =>
  command.includes("push") && PUSH.test(command.replace(HERE_DOCUMENT, "$2"));

export async function remoteBranches(repository: Repository): Promise<Remotes> {
  const rows = await listRefs(repository, "%(refname) %(objectname) %(symref)", ["refs/remotes"]);
  return Object.fromEntries(rows.map((row) => row.split(" ")).filter(([, , alias]) => !alias));
}

const ownPushesFile = ({ commonDir }: Repository): string => join(commonDir, "loopcraft", "pushed-commits");

/** Notes that `pr` is about to push this commit, so that no running loop warns of that push. */
export const noteOwnPush = (repository: Repository, commit: string): void =>
  appendFileSync(ownPushesFile(repository), `${commit}\n`);

/** A line for each remote branch that has been pushed to since `before`, other than by `pr`. */
export async function describePushes(repository: Repository, before: Remotes): Promise<string[]> {
  const now = await remoteBranches(repository);
  const ownPushes = readText(ownPushesFile(repository), Number.POSITIVE_INFINITY)?.split("\n") ?? [];
  const isOthersPush = (line: string): boolean =>
    !line || (line.endsWith("by push") && !ownPushes.includes(line.split(" ")[0] ?? ""));
  const said: string[] = [];
  for (const ref of union(Object.keys(before), Object.keys(now)).filter((each) => before[each] !== now[each])) {
    const name = ref.slice("refs/remotes/".length);
    const log = (await gitOrNothing(repository.root, ["reflog", "--format=%H %gs", ref, "--"]))?.split("\n") ?? [];
    const since = log.slice(0, log.findIndex((line) => line.startsWith(`${before[ref]} `)) >>> 0);
    if (!now[ref]) said.push(`The remote branch ${name} was removed while the loop ran.`);
    else if (since.some(isOthersPush))
      said.push(`The remote branch ${name} was pushed to while the loop ran, and is at ${now[ref].slice(0, 7)}.`);
  }
  return said;
}
