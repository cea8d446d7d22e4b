import { join } from "node:path";
import { grouped } from "../base/grouped.ts";
import { union } from "../base/lists.ts";
import { withLock } from "../base/lock.ts";
import { Problem } from "../base/problem.ts";
import { addressOfRemote } from "../forge/address.ts";
import type { Forge } from "../forge/forge.ts";
import { gitHub } from "../forge/github.ts";
import { git, gitOrNothing, records } from "../git/git.ts";
import { commitAt, type Repository } from "../git/repository.ts";
import { branchRef, FETCH } from "../git/worktrees.ts";
import type { TicketContext } from "./context.ts";
import { parentsOf } from "./store.ts";

// A ticket's remotes, and what they have.

export interface Remotes {
  /** The remote that has the base, and gets the pull request. */
  upstream: string;
  /** The remote that the branch is pushed to. If it is not the upstream, it is a fork. */
  push: string;
}

type Branches = Partial<Pick<TicketContext, "base" | "branch" | "pushed">>;

export const trackingRef = (remote: string, branch: string): string => `refs/remotes/${remote}/${branch}`;

async function readSettings({ root }: Repository): Promise<Map<string, string>> {
  const listed = await gitOrNothing(root, ["config", "-z", "--get-regexp", "^(remote|branch)\\."]);
  return new Map(records(listed ?? "").map((record) => record.split("\n", 2) as [string, string]));
}

function remotesIn(settings: Map<string, string>, { base, branch, pushed }: Branches): Remotes | undefined {
  const names = [...settings.keys()].flatMap((key) => /^remote\.(.+)\.url$/.exec(key)?.[1] ?? []);
  const firstOf = (...choices: (string | undefined)[]): string | undefined =>
    choices.find((each) => each && names.includes(each));
  const upstream = firstOf(settings.get(`branch.${base}.remote`), "origin", names.length === 1 ? names[0] : undefined);
  const pushKeys = [`branch.${branch}.pushremote`, `branch.${base}.pushremote`, "remote.pushdefault"];
  const push = firstOf(pushed?.remote, ...pushKeys.map((key) => settings.get(key)), upstream);
  return upstream && push ? { upstream, push } : undefined;
}

const findRemotes = async (checkout: Repository, ticket: Branches): Promise<Remotes | undefined> =>
  remotesIn(await readSettings(checkout), ticket);

export async function requireRemotes(checkout: Repository, ticket: Branches): Promise<Remotes> {
  const { base } = ticket;
  const remotes = await findRemotes(checkout, ticket);
  if (remotes) return remotes;
  throw new Problem(
    (await git(checkout.root, ["remote"]))
      ? `${base} follows none of the remotes. Choose one with \`git branch --set-upstream-to <remote>/${base} ${base}\`.`
      : "The repository has no remote. Add one with `git remote add origin <url>`.",
  );
}

/** The base and the ticket's branch on their remotes, as they were last fetched. */
export async function remoteTips(
  checkout: Repository,
  ticket: TicketContext,
): Promise<Partial<Remotes> & { base?: string; branch?: string }> {
  const remotes = await findRemotes(checkout, ticket);
  if (!remotes) return {};
  const base = await commitAt(checkout, trackingRef(remotes.upstream, ticket.base));
  return { ...remotes, base, branch: await commitAt(checkout, trackingRef(remotes.push, ticket.branch)) };
}

/** Reads the lines of `ls-remote` and the like. */
const commitsByRef = (listing: string): Map<string, string> =>
  new Map(listing.split("\n").map((line) => line.split("\t").reverse() as [string, string]));

/** The commit of each branch and each tracking ref. */
export const readRefs = async ({ root }: Repository): Promise<Map<string, string>> =>
  commitsByRef(await git(root, ["for-each-ref", "--format=%(objectname)%09%(refname)", "refs/heads", "refs/remotes"]));

async function fetchFrom(
  checkout: Repository,
  remote: string,
  branches: string[],
  signal?: AbortSignal,
): Promise<void> {
  const { root } = checkout;
  const theirs = commitsByRef(await git(root, ["ls-remote", "--", remote, ...branches.map(branchRef)], { signal }));
  const ours = await readRefs(checkout);
  const moved = branches.filter((branch) => theirs.get(branchRef(branch)) !== ours.get(trackingRef(remote, branch)));
  for (const gone of moved.filter((branch) => !theirs.has(branchRef(branch))))
    await git(root, ["update-ref", "-d", trackingRef(remote, gone)]);
  const refspecs = moved
    .filter((branch) => theirs.has(branchRef(branch)))
    .map((branch) => `+${branchRef(branch)}:${trackingRef(remote, branch)}`);
  if (refspecs.length > 0) await git(root, [...FETCH, "--", remote, ...refspecs], { signal });
}

/** Brings the tracking refs of the tickets' bases, branches and parents' branches up to date, and no others. */
export async function fetchBranches(
  checkout: Repository,
  tickets: TicketContext[],
  signal?: AbortSignal,
): Promise<void> {
  const settings = await readSettings(checkout);
  const wanted = tickets.flatMap((ticket) => {
    const remotes = remotesIn(settings, ticket);
    if (!remotes) return [];
    const pushed = [ticket, ...parentsOf(checkout, ticket)].map(({ branch }) => ({ remote: remotes.push, branch }));
    return [{ remote: remotes.upstream, branch: ticket.base }, ...pushed];
  });
  // Two fetches of one ref would race for git's lock on it.
  await withLock(
    [join(checkout.commonDir, "loopcraft", "locks", "fetch")],
    async () => {
      for (const [remote, all] of grouped(wanted, (each) => each.remote))
        await fetchFrom(checkout, remote, union(all.map(({ branch }) => branch)), signal);
    },
    signal,
  );
}

/** The forge of each remote. Tickets that share this also share what it knows of a rate limit. */
export class Forges {
  private readonly known = new Map<string, Promise<Forge>>();

  constructor(private readonly checkout: Repository) {}

  async of(ticket: Branches): Promise<Forge> {
    const { checkout, known } = this;
    const { upstream } = await requireRemotes(checkout, ticket);
    const forge =
      known.get(upstream) ?? addressOfRemote(checkout, upstream).then((address) => gitHub(checkout.root, address));
    known.set(upstream, forge);
    return forge;
  }
}
