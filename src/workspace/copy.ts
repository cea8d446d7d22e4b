import { createHash } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import pLimit from "p-limit";
import { dataHome } from "../base/paths.ts";
import { Problem } from "../base/problem.ts";
import { runShell } from "../base/shell.ts";
import type { Environment } from "../checks/probes.ts";
import { findSetup, isManifest } from "../checks/setup.ts";
import type { Repository } from "../git/repository.ts";
import { copyEnvironment, isInside } from "./copy-environment.ts";
import { checkOut, copyPaths, type Entry, entriesOf, untracked } from "./copy-files.ts";
import { readState, SetupFailed, type State, writeState } from "./copy-state.ts";

export interface CopyOptions {
  repository: Repository;
  /** The loop's. */
  id: string;
  /** The config's command, or "" for none. Without it, each tree gets the install that its lockfile calls for. */
  setup?: string;
  /** For setup. */
  timeoutMs: number;
  /** Ignored files that it gets, and the folder that has them. */
  included?: { root: string; paths: string[] };
}

/** What else a user of the copy needs to know. */
export interface Contents {
  /** What commands in the copy need, over this process's own. */
  env: Environment;
  /** The command that installed its packages, if one did. */
  setup?: string;
  /** Changes when setup must run again. */
  manifests: string;
}

const hash = (value: unknown): string => createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);

/** The real path of something that may not exist yet. */
const real = (path: string): string =>
  existsSync(path) || dirname(path) === path ? realpathSync(path) : join(real(dirname(path)), basename(path));

/** A folder outside the checkout, which can be made to hold any tree of the repository. */
export class Copy {
  /** The top of its work tree. */
  readonly root: string;
  /** The project's folder in it. */
  readonly dir: string;
  private readonly options: CopyOptions;
  private readonly home: string;
  private readonly stateFile: string;
  private readonly inTurn = pLimit(1);

  constructor(options: CopyOptions) {
    const { repository, id } = options;
    this.options = options;
    this.home = real(resolve(dataHome("copies", hash([repository.root, id]))));
    this.stateFile = join(this.home, "setup.json");
    this.root = join(this.home, "tree", basename(repository.root));
    this.dir = resolve(this.root, repository.prefix);
  }

  /**
   * Runs `work` while the copy holds `tree` and what setup installed; the next use undoes what `work` did. With
   * `fresh`, no earlier install or build is kept; with `bare`, it gets no ignored file.
   * Rejects with `SetupFailed` if setup fails, or did for these manifests.
   */
  use<T>(
    tree: string,
    work: (dir: string, contents: Contents) => Promise<T>,
    signal: AbortSignal,
    { fresh = false, bare = false }: { fresh?: boolean; bare?: boolean } = {},
  ): Promise<T> {
    return this.inTurn(async () => {
      signal.throwIfAborted();
      const manifests = await this.fill(tree, fresh, signal);
      await this.include(!bare);
      signal.throwIfAborted();
      return work(this.dir, { env: this.environment(), setup: this.setupCommand(), manifests });
    });
  }

  remove(): Promise<void> {
    return this.inTurn(async () => {
      // First, so that a removal that is cut short leaves nothing that passes for an install.
      await rm(this.stateFile, { force: true });
      await rm(this.home, { recursive: true, force: true, maxRetries: 3 });
    });
  }

  private async fill(tree: string, fresh: boolean, signal: AbortSignal): Promise<string> {
    const { repository, setup } = this.options;
    if (isInside(repository.root, this.home))
      throw new Problem("the data home is inside the repository; set XDG_DATA_HOME to a folder outside it");
    const entries = await entriesOf(repository.root, tree);
    const manifests = hash([setup, entries.filter(({ path }) => isManifest(path))]);
    const { installed, failures } = await readState(this.stateFile);
    if (failures[manifests]) throw new SetupFailed(failures[manifests]);
    const builds = fresh ? [] : this.builds(entries);
    const isCurrent = !fresh && installed?.manifests === manifests;
    if (!isCurrent || !(await this.update(tree, installed.paths, builds)))
      await this.install(tree, { manifests, failures, builds }, signal);
    return manifests;
  }

  /** Cargo's build is slow to make, and Cargo sees to it that it is up to date. */
  private builds(entries: Entry[]): string[] {
    const isRust = entries.some(({ path }) => basename(path) === "Cargo.toml");
    return isRust ? ["target/", "Cargo.lock"].map((name) => this.options.repository.prefix + name) : [];
  }

  /** False if the copy is damaged. */
  private async update(tree: string, installed: string[], builds: string[]): Promise<boolean> {
    try {
      await this.checkOut(tree, [...installed, ...builds]);
      return installed.every((path) => existsSync(join(this.root, path)));
    } catch {
      return false;
    }
  }

  private async install(
    tree: string,
    { manifests, failures, builds }: { manifests: string; failures: State["failures"]; builds: string[] },
    signal: AbortSignal,
  ): Promise<void> {
    writeState(this.stateFile, { failures });
    if (!(await this.update(tree, [], builds))) {
      await rm(this.root, { recursive: true, force: true, maxRetries: 3 });
      await this.checkOut(tree, []);
    }
    const paths = await this.setUp(tree, signal).catch((error: unknown) => {
      if (error instanceof SetupFailed)
        writeState(this.stateFile, { failures: { ...failures, [manifests]: error.failure } });
      throw error;
    });
    writeState(this.stateFile, { failures, installed: { manifests, paths } });
  }

  /** Gives the paths that setup made. */
  private async setUp(tree: string, signal: AbortSignal): Promise<string[]> {
    const command = this.setupCommand();
    if (!command) return [];
    const env = { ...this.environment(), CI: "true" };
    const { timeoutMs } = this.options;
    await this.include(true);
    const { outcome, output, ms } = await runShell(command, { cwd: this.dir, env, timeoutMs, signal });
    await this.include(false);
    if (outcome !== "passed") throw new SetupFailed({ command, tree, outcome, output, ms });
    const paths = await untracked(this.root);
    // It may have changed tracked files too.
    await this.checkOut(tree, paths);
    return paths;
  }

  private async include(wanted: boolean): Promise<void> {
    const { root = "", paths = [] } = this.options.included ?? {};
    for (const path of paths) await rm(join(this.root, path), { force: true });
    if (wanted) await copyPaths(root, this.root, paths);
  }

  private async checkOut(tree: string, kept: string[]): Promise<void> {
    await checkOut(this.options.repository.root, this.root, tree, kept);
    // A tree from before the project began lacks its folder.
    await mkdir(this.dir, { recursive: true });
  }

  private setupCommand(): string | undefined {
    return (this.options.setup ?? findSetup(this.dir)) || undefined;
  }

  private environment(): Environment {
    return copyEnvironment(this.options.repository.root, this.root, this.dir);
  }
}
