import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { FILES } from "../base/files.ts";
import { messageOf, orNothing } from "../base/problem.ts";
import { readConfig } from "../config/config.ts";
import { Catalog } from "../functions/load/catalog.ts";
import { sessionFolder } from "../functions/load/paths.ts";
import { type Caption, Rules, readStored, type StoredRun, statePath } from "../functions/run/stored.ts";
import { findRepository, type Repository } from "../git/repository.ts";
import type { Snapshot } from "../loop/report/status.ts";
import { asAbandoned } from "../loop/store/read.ts";
import { parseState, readStateText } from "../loop/store/state.ts";
import { isLocked } from "../workspace/lock.ts";

const POLL_MS = 200;
const MAX_SESSIONS = 8;

export interface Project {
  dir: string;
  /** The plugin's options in opencode.json, where there is an OpenCode. */
  options?: Record<string, unknown>;
}

export interface SessionRun extends StoredRun, Caption {
  session: string;
  /** The rules in the function's file now. Absent if the file is broken or gone. */
  inFile?: Rules;
  description?: string;
}

/** A project's stored loop and functions. The view only reads files, so it never delays a loop. */
export interface StoredState {
  snapshot?: Snapshot;
  runs: SessionRun[];
}

const stat = (path: string): { size: number; mtimeMs: number } =>
  statSync(path, { throwIfNoEntry: false }) ?? { size: 0, mtimeMs: 0 };

/** The sessions that used functions most recently, the latest first. */
function recentSessions(dir: string): { session: string; at: number }[] {
  const folder = dirname(sessionFolder(dir, "any"));
  return (existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [])
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => ({ session: name, at: stat(statePath(dir, name)).mtimeMs }))
    .sort((a, b) => b.at - a.at)
    .slice(0, MAX_SESSIONS);
}

function runsOf({ dir, options }: Project, catalog: Catalog, session: string): SessionRun[] {
  const { functions = [], title, round } = readStored(dir, session) ?? {};
  return functions.map((run) => {
    const { file } = catalog.scan(run.agent, readConfig(dir, options)).entries.get(run.name) ?? {};
    const definition = file && "error" in file ? undefined : file;
    const inFile = definition && Rules.parse(definition);
    return { ...run, session, title, round, inFile, description: definition?.description };
  });
}

function loopOf(dir: string, locked: boolean): Snapshot | undefined {
  const text = readStateText(dir);
  const stored = text === undefined ? undefined : parseState(text);
  return stored && !locked ? asAbandoned(stored) : stored;
}

/** The functions of the recent sessions. The error of a session that cannot be read is added to `problems`. */
export const readRuns = (project: Project, catalog: Catalog, problems: Set<string> = new Set()): SessionRun[] =>
  recentSessions(project.dir).flatMap(({ session }) => {
    try {
      return runsOf(project, catalog, session);
    } catch (error) {
      problems.add(messageOf(error));
      return [];
    }
  });

/** Yields the stored state now, and again after each change. A slow reader misses the changes in between. */
export async function* watchStoredState(project: Project, signal: AbortSignal): AsyncGenerator<StoredState> {
  const { dir } = project;
  const catalog = new Catalog(dir);
  let last: string | undefined;
  let repository: Repository | undefined;
  const locked = (): boolean => repository !== undefined && isLocked(repository);
  for (; !signal.aborted; await sleep(POLL_MS)) {
    const { mtimeMs, size } = stat(join(dir, FILES.state));
    const stamp = JSON.stringify([mtimeMs, size, locked(), recentSessions(dir)]);
    if (stamp === last) continue;
    last = stamp;
    // Starting a loop may have created the repository.
    if (size > 0) repository ??= await findRepository(dir);
    yield { snapshot: orNothing(() => loopOf(dir, locked())), runs: readRuns(project, catalog) };
  }
}
