import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import pLimit from "p-limit";
import { sha256 } from "../base/hash.ts";
import { dataHome, isInside, realPath } from "../base/paths.ts";
import { Problem } from "../base/problem.ts";
import { removeAll } from "../base/write.ts";
import type { Environment } from "../checks/probes.ts";
import { findSetup, isManifest } from "../checks/setup.ts";
import type { Repository } from "../git/repository.ts";
import type { Exec } from "../sandbox/sandbox.ts";
import { copyEnvironment } from "./copy-environment.ts";
import { checkOut, copyPaths, entriesOf, type FileEntry, untracked } from "./copy-files.ts";
import { readInstall, SetupFailed, writeInstall } from "./copy-state.ts";

export interface CopyOptions {
  repository: Repository;
  exec: Exec;
  /** The loop's id. */
  id: string;
  /** The config's command, or "" for none. Without it, each tree gets the install that its lockfile calls for. */
  setup?: string;
  /** The time limit for setup. */
  timeoutMs: number;
  /** The ignored files that the copy gets, and the folder that they come from. */
  included?: { root: string; paths: string[] };
}

/** Facts about the copy that the caller of `use` needs. */
export interface Contents {
  /** The variables that commands in the copy need, in addition to this process's. */
  env: Environment;
  /** The command that installed its packages, if one did. */
  setup?: string;
  /** Changes when setup must run again. */
  manifests: string;
  /** Whether the copy has some of the user's ignored files. */
  hasIgnored: boolean;
}

const hash = (value: unknown): string => sha256(JSON.stringify(value), 16);

/** A folder outside the checkout, which can be made to hold any tree of the repository. */
export class Copy {
  /** The top of its work tree. */
  readonly root: string;
  /** The project's folder in it. */
  readonly dir: string;
  /** The tree or commit that this process last ran setup on, and the paths that setup made. */
  installed?: { tree: string; paths: string[] };
  private readonly options: CopyOptions;
  private readonly home: string;
  private readonly stateFile: string;
  private readonly inTurn = pLimit(1);
  /** By the hash of the manifests. A setup that has failed is not run again for each experiment. */
  private readonly failures = new Map<string, SetupFailed>();

  constructor(options: CopyOptions) {
    const { repository, id } = options;
    this.options = options;
    this.home = realPath(resolve(dataHome("copies", hash([repository.root, id]))));
    this.stateFile = join(this.home, "setup.json");
    this.root = join(this.home, "tree", basename(repository.root));
    this.dir = resolve(this.root, repository.prefix);
  }

  /**
   * Runs `work` while the copy holds `tree` and what setup installed; the next use undoes what `work` did. With
   * `fresh`, setup runs anew and no earlier build is kept. With `bare`, the copy gets no ignored file.
   * Rejects with `SetupFailed` if setup fails.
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
      const hasIgnored = !bare && Boolean(this.options.included?.paths.length);
      return work(this.dir, { env: this.environment(), setup: this.setupCommand(), manifests, hasIgnored });
    });
  }

  remove(): Promise<void> {
    return this.inTurn(async () => {
      // This file goes first, so that a half-removed copy is not taken for an install.
      await removeAll(this.stateFile);
      this.installed = undefined;
      await removeAll(this.home);
    });
  }

  private async fill(tree: string, fresh: boolean, signal: AbortSignal): Promise<string> {
    const { repository, setup } = this.options;
    if (isInside(repository.root, this.home))
      throw new Problem("the data home is inside the repository; set XDG_DATA_HOME to a folder outside it");
    const entries = await entriesOf(repository.root, tree);
    const manifests = hash([setup, entries.filter(({ path }) => isManifest(path))]);
    const failure = this.failures.get(manifests);
    if (failure && !fresh) throw failure;
    const installed = await readInstall(this.stateFile);
    const builds = fresh ? [] : this.builds(entries);
    const isCurrent = !fresh && installed?.manifests === manifests;
    if (!isCurrent || !(await this.update(tree, installed.paths, builds)))
      await this.install(tree, manifests, builds, signal);
    return manifests;
  }

  /** Cargo's build output is kept, since it is slow to make and Cargo keeps it up to date. */
  private builds(entries: FileEntry[]): string[] {
    const isRust = entries.some(({ path }) => basename(path) === "Cargo.toml");
    return isRust ? ["target/", "Cargo.lock"].map((name) => this.options.repository.prefix + name) : [];
  }

  /** Checks `tree` out, and keeps the installed files. Returns false if the copy is damaged. */
  private async update(tree: string, installed: string[], builds: string[]): Promise<boolean> {
    try {
      await this.checkOut(tree, [...installed, ...builds]);
      return installed.every((path) => existsSync(join(this.root, path)));
    } catch {
      return false;
    }
  }

  private async install(tree: string, manifests: string, builds: string[], signal: AbortSignal): Promise<void> {
    this.failures.delete(manifests);
    this.installed = undefined;
    await removeAll(this.stateFile);
    if (!(await this.update(tree, [], builds))) {
      await removeAll(this.root);
      await this.checkOut(tree, []);
    }
    const paths = await this.setUp(tree, signal).catch((error: unknown) => {
      if (error instanceof SetupFailed) this.failures.set(manifests, error);
      throw error;
    });
    writeInstall(this.stateFile, { manifests, paths });
    this.installed = { tree, paths };
  }

  /** Runs setup, and returns the paths that it made. */
  private async setUp(tree: string, signal: AbortSignal): Promise<string[]> {
    const command = this.setupCommand();
    if (!command) return [];
    const env = { ...this.environment(), CI: "true" };
    const { exec, timeoutMs } = this.options;
    await this.include(true);
    const { outcome, output, ms } = await exec(command, { purpose: "setup", cwd: this.dir, env, timeoutMs, signal });
    await this.include(false);
    if (outcome !== "passed") throw new SetupFailed({ command, tree, outcome, output, ms });
    const paths = await untracked(this.root);
    // Setup may have changed tracked files too.
    await this.checkOut(tree, paths);
    return paths;
  }

  private async include(wanted: boolean): Promise<void> {
    const { root = "", paths = [] } = this.options.included ?? {};
    for (const path of paths) await removeAll(join(this.root, path));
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
