import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { union, without } from "../base/lists.ts";
import { orNothing } from "../base/problem.ts";
import type { Config } from "../config/config.ts";
import { condense, entryFor } from "../git/excluded.ts";
import { git, records } from "../git/git.ts";
import { markedFiles, setMarks } from "../git/index-file.ts";
import { existingTrees } from "../git/kept-trees.ts";
import type { Repository } from "../git/repository.ts";
import { snapshot, type WorkTreeFiles } from "../git/snapshot.ts";
import { exec } from "../sandbox/current.ts";
import { removeTemporaryFolder } from "../sandbox/policy.ts";
import { type Background, backgroundOf } from "./background.ts";
import { noteAgentsEdits, noteIgnoredOutput, restoreTrackedFiles } from "./build-output.ts";
import { Copy } from "./copy.ts";
import { envValues, isEnvFile } from "./env-values.ts";
import { type Facts, FileRecord, type Loss } from "./record.ts";
import { Sandboxes } from "./sandboxes.ts";
import { Shells } from "./shells.ts";
import { isNewer } from "./times.ts";
import { dropCopies, isDatabase, listedFiles, lossesOf, MAX_COPY_BYTES, watch } from "./watch.ts";

const PULSE_MS = 2000;

interface Checked extends Pick<WorkTreeFiles, "tree" | "added"> {
  /** The commands run in the work tree. In a background loop, the tracked files that they rewrite are put back. */
  restores?: boolean;
}

export const unreachableIn = ({ unreachable, withheld }: WorkTreeFiles, root: string): string[] => [
  ...unreachable,
  ...withheld.filter((path) => path.endsWith("/") && existsSync(join(root, path, ".git"))),
];

/**
 * The folder that a loop works in. It keeps track of who made each change there. `handover.ts` passes the files between
 * the loop and the user, `history.ts` commits them, and `rollback.ts` undoes changes.
 */
export class Workspace {
  readonly record: FileRecord;
  readonly shells: Shells;
  readonly sandboxes: Sandboxes;
  /** Absent in the user's checkout. */
  readonly background?: Background;
  /** The snapshot that was taken last. */
  latest?: WorkTreeFiles;
  /** When the index was last written, by LoopCraft. */
  private indexTime?: number;
  private pulse?: NodeJS.Timeout;
  private checksBegan = 0;

  private copy?: { settings: string; it: Copy };

  constructor(
    readonly repository: Repository,
    readonly loop: string,
  ) {
    this.record = new FileRecord(repository);
    this.shells = new Shells(loop);
    this.background = backgroundOf(repository.dir);
    this.sandboxes = new Sandboxes(repository, this.background?.checkout ?? repository.dir, this.record);
  }

  get dir(): string {
    return this.repository.dir;
  }

  /** The files as they are. If checks ran since the last snapshot, each new file is their output. */
  async snapshot(): Promise<WorkTreeFiles> {
    const { checking } = this.record.facts;
    // After a crash, a file that is much newer than the last pulse was not written by the checks.
    const until = this.pulse ? Number.POSITIVE_INFINITY : (checking?.at ?? 0) + 2 * PULSE_MS;
    const isByChecks = (path: string): boolean => !isNewer(this.repository.root, path, until);
    const beforeChecks = this.pulse && this.latest;
    this.stopPulse();
    const now = await this.read(beforeChecks);
    this.latest = now;
    if (!checking) return now;
    // After a crash, `git gc` may have removed the tree that the checks ran on.
    if (!beforeChecks && (await existingTrees(this.repository, [checking.tree])).length === 0) {
      this.endChecks();
      return now;
    }
    const made = without(now.added, checking.added).filter(isByChecks);
    const trees = { before: checking.tree, now: now.tree };
    const restored =
      now.head && checking.restoresAt === now.head ? await restoreTrackedFiles(this, trees, isByChecks) : {};
    // Ignored files written by checks are build output. Do not report them as lost, or as written by the step.
    const rebuilt = lossesOf(this.repository.root, this.record.facts.watched).filter(
      ({ isSensitive, path }) => !isSensitive && !isDatabase(path),
    );
    const ignoredByChecks = beforeChecks ? without(now.ignored, beforeChecks.ignored) : [];
    if (beforeChecks && this.background) noteIgnoredOutput(this, beforeChecks.ignored, now.ignored, this.checksBegan);
    const { facts } = this.record;
    this.record.update({
      checking: undefined,
      checkOutput: union(facts.checkOutput, await this.condensed(made, checking.tree)),
      restored: { ...facts.restored, ...restored },
      userOwnedPaths: union(facts.userOwnedPaths, ignoredByChecks),
      watched: this.watchedWithout(rebuilt),
    });
    if (made.length + Object.keys(restored).length > 0) this.latest = await this.read(beforeChecks);
    return this.latest;
  }

  /**
   * The agent runs the build too. If it has left a tracked file exactly as the baseline's checks did, that change is
   * build output and is put back.
   */
  async withoutBuildOutput(base: string, now: WorkTreeFiles): Promise<WorkTreeFiles> {
    const { buildOutput } = this.record.facts;
    if (Object.keys(buildOutput).length === 0) return now;
    await restoreTrackedFiles(this, { before: base, now: now.tree }, (path, blob) => buildOutput[path] === blob);
    return this.snapshot();
  }

  /** Stores that checks begin, so that their output can be recognised even after a crash. */
  beginChecks({ tree, added, restores }: Checked): void {
    const restoresAt = restores && this.background ? this.latest?.head : undefined;
    const note = (): void => this.record.update({ checking: { tree, added, restoresAt, at: Date.now() } });
    this.stopPulse();
    // A file that is lost by now was not lost to the checks.
    this.noteLosses();
    this.checksBegan = Date.now();
    note();
    // If the disk is full, the next save reports that.
    this.pulse = setInterval(() => orNothing(note), PULSE_MS).unref();
  }

  /** Use this instead of a snapshot when the checks cannot have written anything. */
  endChecks(): void {
    this.stopPulse();
    this.record.update({ checking: undefined });
  }

  /** Runs checks on the files of `before`, and takes a snapshot afterwards. */
  async whileChecking<T>(before: Checked, work: () => Promise<T>): Promise<{ result: T; after: WorkTreeFiles }> {
    this.beginChecks(before);
    const [outcome] = await Promise.allSettled([work()]);
    const after = await this.snapshot();
    if (outcome.status === "rejected") throw outcome.reason;
    return { result: outcome.value, after };
  }

  /** The loop's one copy, outside the checkout. The same object is returned until the settings change. */
  copyFor({ setup, checkTimeoutSeconds }: Pick<Config, "setup" | "checkTimeoutSeconds">): Copy {
    const { repository, loop: id, background } = this;
    const included = background && { root: background.checkoutRoot, paths: background.included };
    const options = { repository, id, setup, included, timeoutMs: checkTimeoutSeconds * 1000 };
    const settings = JSON.stringify(options);
    if (this.copy?.settings !== settings) this.copy = { settings, it: new Copy({ ...options, exec }) };
    return this.copy.it;
  }

  /** Removes the copy and the safety copies, which a loop that has ended no longer needs. */
  async close(config: Config): Promise<void> {
    dropCopies(this.record.facts.loop, this.record.facts.lost);
    await removeTemporaryFolder(this.repository.root);
    await this.copyFor(config).remove();
  }

  /** A file that the agent's tool writes is its work, even if a check made it first or its folder is the user's. */
  claim(paths: string[]): void {
    if (this.background) noteAgentsEdits(this, paths);
    const { userOwnedPaths, checkOutput, written } = this.record.facts;
    const isClaimed = (path: string): boolean =>
      entryFor(path, new Set(userOwnedPaths))
        ? !existsSync(join(this.repository.root, path))
        : entryFor(path, new Set(checkOutput)) !== undefined;
    const claimed = paths.filter(isClaimed);
    const buildOutput = Object.entries(this.record.facts.buildOutput).filter(([path]) => !paths.includes(path));
    this.record.update({
      written: union(written, claimed),
      checkOutput: without(checkOutput, claimed),
      buildOutput: Object.fromEntries(buildOutput),
    });
  }

  /** From here on, whatever is ignored or withheld in `now` is the user's. */
  beginStep(now: WorkTreeFiles): void {
    const { watched, lost } = this.record.facts;
    this.indexTime = this.indexWrittenAt();
    this.record.update({
      userOwnedPaths: union(now.ignored, now.withheld),
      unreachable: unreachableIn(now, this.repository.root),
      written: [],
      changedGitFiles: {},
      watched: {
        ...watch(this.repository.root, this.loop, this.newlyIgnored(now), watched, MAX_COPY_BYTES.elsewhere),
        ...watched,
      },
      lostEarlier: lost.length,
    });
  }

  /** The ignored and withheld files that the step has written. Its commit would lack them. */
  async hiddenIn(now: WorkTreeFiles): Promise<string[]> {
    const { root } = this.repository;
    const { userOwnedPaths, written } = this.record.facts;
    const fresh = without(union(now.ignored, now.withheld), userOwnedPaths).filter(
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
    this.record.update({ lost: [...this.record.facts.lost, ...losses], watched: this.watchedWithout(losses) });
  }

  get lostInStep(): Loss[] {
    return this.record.facts.lost.slice(this.record.facts.lostEarlier);
  }

  /** Clears the assume-unchanged and skip-worktree marks that the agent has set, since they hide changes. */
  async revealHiddenChanges(): Promise<void> {
    if (this.indexTime === this.indexWrittenAt()) return;
    const byUser = this.record.facts.assumeUnchanged;
    const { "assume-unchanged": assumed, "skip-worktree": skipped } = await markedFiles(this.repository);
    const agents = {
      "assume-unchanged": without(assumed, byUser),
      "skip-worktree": without(skipped, byUser),
    };
    await setMarks(this.repository, agents, "off");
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

  /** The files as they are. Unlike `snapshot`, this changes no record and no file, so it needs no lock. */
  read(earlier?: WorkTreeFiles): Promise<WorkTreeFiles> {
    const { checkOutput, userOwnedPaths, written } = this.record.facts;
    const owned = {
      checkOutput: new Set(checkOutput),
      userOwnedPaths: new Set(userOwnedPaths),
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

  private newlyIgnored(now: WorkTreeFiles): ReturnType<typeof listedFiles> {
    const { sensitive, ordinary } = listedFiles(now);
    return { sensitive, ordinary: without(ordinary, this.record.facts.userOwnedPaths) };
  }

  private watchedWithout(losses: Loss[]): Facts["watched"] {
    const gone = new Set(losses.map(({ path }) => path));
    return Object.fromEntries(Object.entries(this.record.facts.watched).filter(([path]) => !gone.has(path)));
  }

  private indexWrittenAt(): number | undefined {
    return statSync(join(this.repository.gitDir, "index"), { throwIfNoEntry: false })?.mtimeMs;
  }
}
