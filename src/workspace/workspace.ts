import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { union, without } from "../base/lists.ts";
import type { Config } from "../config/config.ts";
import { condense, entryFor } from "../git/excluded.ts";
import { git, records } from "../git/git.ts";
import { flaggedFiles, setFlags } from "../git/index-file.ts";
import type { Repository } from "../git/repository.ts";
import { type Snapshot, snapshot } from "../git/worktree.ts";
import { type Background, backgroundOf } from "./background.ts";
import { Copy } from "./copy.ts";
import { envValues, isEnvFile } from "./env-values.ts";
import { type Facts, FileRecord, type Loss } from "./record.ts";
import { Shells } from "./shells.ts";
import { isNewer } from "./times.ts";
import { dropCopies, listedFiles, lossesOf, watch } from "./watch.ts";

const PULSE_MS = 2000;

type Checked = Pick<Snapshot, "tree" | "added">;

export const unreachableIn = ({ unreachable, withheld }: Snapshot, root: string): string[] => [
  ...unreachable,
  ...withheld.filter((path) => path.endsWith("/") && existsSync(join(root, path, ".git"))),
];

/**
 * The folder that a loop works in, and whose each change in it is. What passes between the loop and the user is in
 * `handover.ts`, commits are in `history.ts`, and rollbacks in `rollback.ts`.
 */
export class Workspace {
  readonly record: FileRecord;
  readonly shells: Shells;
  /** Absent in the user's checkout. */
  readonly background?: Background;
  /** The snapshot that was taken last. */
  latest?: Snapshot;
  /** When the index was last written, by LoopCraft. */
  private indexTime?: number;
  private pulse?: NodeJS.Timeout;

  private copy?: { settings: string; it: Copy };

  constructor(
    readonly repository: Repository,
    readonly loop: string,
  ) {
    this.record = new FileRecord(repository);
    this.shells = new Shells(loop);
    this.background = backgroundOf(repository.dir);
  }

  get dir(): string {
    return this.repository.dir;
  }

  /** The files as they are. If checks ran since the last snapshot, what has appeared is theirs. */
  async snapshot(): Promise<Snapshot> {
    const { checking } = this.record.facts;
    // After a crash, what is much newer than the checks' last sign of life is not theirs.
    const until = this.pulse ? Number.POSITIVE_INFINITY : (checking?.at ?? 0) + 2 * PULSE_MS;
    const beforeChecks = this.pulse && this.latest;
    this.stopPulse();
    this.latest = await this.read(beforeChecks);
    if (!checking) return this.latest;
    const made = without(this.latest.added, checking.added).filter(
      (path) => !isNewer(this.repository.root, path, until),
    );
    const checkOutput = union(this.record.facts.checkOutput, await this.condensed(made, checking.tree));
    // An ignored file that the checks write is nothing that the user could lose.
    const rebuilt = lossesOf(this.repository.root, this.record.facts.watched).filter(({ precious }) => !precious);
    // Nor is it one that the step wrote.
    const ignoredByChecks = beforeChecks ? without(this.latest.ignored, beforeChecks.ignored) : [];
    const users = union(this.record.facts.users, ignoredByChecks);
    this.record.update({ checking: undefined, checkOutput, users, watched: this.watchedLess(rebuilt) });
    if (made.length > 0) this.latest = await this.read(beforeChecks);
    return this.latest;
  }

  /** Says that checks begin. That is stored, so their output is known as theirs even after a crash. */
  beginChecks({ tree, added }: Checked): void {
    const note = (): void => this.record.update({ checking: { tree, added, at: Date.now() } });
    this.stopPulse();
    // What is lost by now was not lost to the checks.
    this.noteLosses();
    note();
    // A disk that is full is reported by the next save.
    this.pulse = setInterval(
      () =>
        Promise.resolve()
          .then(note)
          .catch(() => {}),
      PULSE_MS,
    ).unref();
  }

  /** For checks that can have written nothing, in the place of a snapshot. */
  endChecks(): void {
    this.stopPulse();
    this.record.update({ checking: undefined });
  }

  /** Runs checks on the files of `before`, and gives the files as they leave them. */
  async whileChecking<T>(before: Checked, work: () => Promise<T>): Promise<{ result: T; after: Snapshot }> {
    this.beginChecks(before);
    const [outcome] = await Promise.allSettled([work()]);
    const after = await this.snapshot();
    if (outcome.status === "rejected") throw outcome.reason;
    return { result: outcome.value, after };
  }

  /** The loop's one copy, outside the checkout. What is known of it holds for as long as its settings do. */
  copyFor({ setup, checkTimeoutSeconds }: Pick<Config, "setup" | "checkTimeoutSeconds">): Copy {
    const { repository, loop: id, background } = this;
    const included = background && { root: background.checkoutRoot, paths: background.included };
    const options = { repository, id, setup, included, timeoutMs: checkTimeoutSeconds * 1000 };
    const settings = JSON.stringify(options);
    if (this.copy?.settings !== settings) this.copy = { settings, it: new Copy(options) };
    return this.copy.it;
  }

  /** Removes what only a loop that goes on has a use for. */
  async close(config: Config): Promise<void> {
    dropCopies(this.record.facts);
    await this.copyFor(config).remove();
  }

  /** A file that the agent's tool writes is its work, even if a check made it first or its folder is the user's. */
  claim(paths: string[]): void {
    const { users, checkOutput, written } = this.record.facts;
    const isClaimed = (path: string): boolean =>
      entryFor(path, new Set(users))
        ? !existsSync(join(this.repository.root, path))
        : entryFor(path, new Set(checkOutput)) !== undefined;
    const claimed = paths.filter(isClaimed);
    this.record.update({ written: union(written, claimed), checkOutput: without(checkOutput, claimed) });
  }

  /** From here on, whatever is ignored or withheld in `now` is the user's. */
  beginStep(now: Snapshot): void {
    const { watched, lost } = this.record.facts;
    this.indexTime = this.indexWrittenAt();
    this.record.update({
      users: union(now.ignored, now.withheld),
      unreachable: unreachableIn(now, this.repository.root),
      written: [],
      watched: { ...watch(this.repository.root, this.loop, this.newlyIgnored(now), watched), ...watched },
      lostEarlier: lost.length,
    });
  }

  /** What the step has written that `now` leaves out, being ignored or withheld. */
  async hiddenIn(now: Snapshot): Promise<string[]> {
    const { root } = this.repository;
    const { users, written } = this.record.facts;
    const fresh = without(union(now.ignored, now.withheld), users).filter(
      (path) => !/(\.log|(^|\/)coverage\/)$/.test(path),
    );
    const folders = fresh.filter((path) => path.endsWith("/"));
    const inside = folders.length > 0 ? records(await git(root, ["ls-files", "--others", "-z", "--", ...folders])) : [];
    const ignored = new Set(now.ignored);
    return union(
      without(fresh, folders),
      inside,
      written.filter((path) => entryFor(path, ignored)),
    ).slice(0, 100);
  }

  /** Notes which of the user's watched files have been removed or overwritten. */
  noteLosses(): void {
    const losses = lossesOf(this.repository.root, this.record.facts.watched);
    this.record.update({ lost: [...this.record.facts.lost, ...losses], watched: this.watchedLess(losses) });
  }

  get lostInStep(): Loss[] {
    return this.record.facts.lost.slice(this.record.facts.lostEarlier);
  }

  /** Lets git see the files that a turn has flagged, so that no change is hidden from the verdict. */
  async revealFlagged(): Promise<void> {
    if (this.indexTime === this.indexWrittenAt()) return;
    const users = this.record.facts.flagged;
    const { "assume-unchanged": assumed, "skip-worktree": skipped } = await flaggedFiles(this.repository);
    const agents = { "assume-unchanged": without(assumed, users), "skip-worktree": without(skipped, users) };
    await setFlags(this.repository, agents, "off");
  }

  /** The values of the user's `.env` files, as they were before any turn. */
  secrets(): string[] {
    const { watched, lost } = this.record.facts;
    const all = [...Object.entries(watched).map(([path, { copy }]) => ({ path, copy })), ...lost];
    return envValues(
      all
        .filter(({ path }) => isEnvFile(path))
        .map(({ path, copy }) => (copy && existsSync(copy) ? copy : join(this.repository.root, path))),
    );
  }

  private stopPulse(): void {
    clearInterval(this.pulse);
    this.pulse = undefined;
  }

  private read(earlier?: Snapshot): Promise<Snapshot> {
    const { checkOutput, users, written } = this.record.facts;
    const owned = {
      checkOutput: new Set(checkOutput),
      users: new Set(users),
      written: new Set(written),
      private: new Set(this.record.facts.private),
    };
    return snapshot(this.repository, owned, earlier);
  }

  private async condensed(made: string[], tree: string): Promise<string[]> {
    if (made.length === 0) return made;
    const folders = new Set(
      records(await git(this.repository.root, ["ls-tree", "-r", "-d", "-z", "--name-only", tree])),
    );
    return condense(made, (folder) => folders.has(folder.slice(0, -1)));
  }

  private newlyIgnored(now: Snapshot): ReturnType<typeof listedFiles> {
    const { precious, ordinary } = listedFiles(now);
    return { precious, ordinary: without(ordinary, this.record.facts.users) };
  }

  private watchedLess(losses: Loss[]): Facts["watched"] {
    const gone = new Set(losses.map(({ path }) => path));
    return Object.fromEntries(Object.entries(this.record.facts.watched).filter(([path]) => !gone.has(path)));
  }

  private indexWrittenAt(): number | undefined {
    return statSync(join(this.repository.gitDir, "index"), { throwIfNoEntry: false })?.mtimeMs;
  }
}
