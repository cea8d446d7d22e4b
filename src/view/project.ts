import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf } from "../base/problem.ts";
import { readConfig } from "../config/config.ts";
import type { Functions } from "../functions/functions.ts";
import type { Catalog } from "../functions/load/catalog.ts";
import type { Definition } from "../functions/load/definition.ts";
import { sessionFolder } from "../functions/load/paths.ts";
import { type Caption, readStored, type StoredRun, statePath } from "../functions/run/stored.ts";
import type { Sessions } from "../session/sessions.ts";

const MAX_SESSIONS = 8;

/** The project that a page shows. */
export interface Project {
  dir: string;
  /** The plugin's options in opencode.json, and its actors. Both are set only if the plugin serves the page. */
  options?: Record<string, unknown>;
  running?: { sessions: Sessions; functions: Functions };
  /** Called at each request. An open page sends a request about every second. */
  onRequest?(): void;
}

export interface SessionRun extends StoredRun, Caption {
  session: string;
  /** The function's file as it is now. Absent if the file is broken or gone. */
  definition?: Definition;
}

/** The sessions that used functions most recently, the latest first. */
function recentSessions(dir: string): string[] {
  const folder = dirname(sessionFolder(dir, "any"));
  return (existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [])
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => ({ name, at: statSync(statePath(dir, name), { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
    .sort((a, b) => b.at - a.at)
    .slice(0, MAX_SESSIONS)
    .map(({ name }) => name);
}

/** The functions of the recent sessions. The error of a session that cannot be read is added to `problems`. */
export const readRuns = ({ dir, options }: Project, catalog: Catalog, problems?: Set<string>): SessionRun[] =>
  recentSessions(dir).flatMap((session) => {
    try {
      const { functions = [], title, round } = readStored(dir, session) ?? {};
      return functions.map((run) => {
        const { file } = catalog.scan(run.agent, readConfig(dir, options)).entries.get(run.name) ?? {};
        return { ...run, session, title, round, definition: file && "error" in file ? undefined : file };
      });
    } catch (error) {
      problems?.add(messageOf(error));
      return [];
    }
  });
