import { readdirSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";
import { orNothing } from "../../base/problem.ts";
import type { Config } from "../../config/config.ts";
import { type Broken, type Definition, readDefinition } from "./definition.ts";
import { functionFolders, labelOf, type Origin, roleFolder } from "./paths.ts";
import { type Role, readRole } from "./role.ts";

export interface Entry {
  origin: Origin;
  file: Definition | Broken;
}

/** What one agent can see, as the files were at one moment. */
export interface Library {
  agent: string;
  role: Role;
  roleFolder?: string;
  /** By name: the file that wins, unless the name is disabled. */
  entries: Map<string, Entry>;
  /** Every file, winner or not, in the order of the folders. */
  files: Entry[];
  disabled: string[];
  /** The names that a user's message activates unasked. */
  auto: string[];
  /** The artifacts that some function `produces`. */
  produced: Set<string>;
  /** Changes with the folders' lists of files, the role and the config. */
  stamp: string;
}

/** An earlier scan, and the names that are about to be used. */
export interface Recent {
  library: Library;
  names: string[];
}

/** The files that are not broken. */
export const definitionsOf = (entries: Iterable<Entry>): Definition[] =>
  [...entries].flatMap(({ file }) => ("error" in file ? [] : [file]));

const autoNames = ({ name, auto_activate }: Definition): string[] =>
  auto_activate === true ? [name] : auto_activate || [];

function winners(files: Entry[], disabled: string[], role: Role): Pick<Library, "entries" | "auto" | "produced"> {
  const entries = new Map<string, Entry>();
  for (const entry of files)
    if (!entries.has(entry.file.name) && !disabled.includes(entry.file.name)) entries.set(entry.file.name, entry);
  const definitions = definitionsOf(entries.values());
  const auto = [...new Set([...role.auto_activate, ...definitions.flatMap(autoNames)])];
  return { entries, auto, produced: new Set(definitions.flatMap(({ produces }) => produces)) };
}

const stampOf = (stat?: Stats): string => `${stat?.ino} ${stat?.size} ${stat?.ctimeMs}`;

/**
 * The function files of a project. A scan parses only the files that have changed. A folder that is absent, or a link
 * that leads nowhere, holds no function.
 */
export class Catalog {
  private readonly parsed = new Map<string, { stamp: string; file: Definition | Broken }>();

  constructor(private readonly dir: string) {}

  private read(path: string): (Definition | Broken)[] {
    const stat = orNothing(() => statSync(path));
    if (!stat?.isFile()) return [];
    const stamp = stampOf(stat);
    const known = this.parsed.get(path);
    const file = known?.stamp === stamp ? known.file : readDefinition(path, labelOf(this.dir, path));
    this.parsed.set(path, { stamp, file });
    return [file];
  }

  list(origin: Origin, folder: string): Entry[] {
    const names = (orNothing(() => readdirSync(folder)) ?? []).filter((name) => /^[^.].*\.md$/i.test(name));
    return names.sort().flatMap((name) => this.read(join(folder, name)).map((file) => ({ origin, file })));
  }

  /** With `recent`, that library again if the files of these names are as they were, which spares a look at the rest. */
  scan(agent: string, config: Pick<Config, "roles" | "disable_functions">, recent?: Recent): Library {
    const folder = roleFolder(this.dir, agent, config.roles);
    const role = readRole(this.dir, folder);
    const disabled = [...config.disable_functions.map((name) => name.toLowerCase()), ...role.disable_functions];
    const folders = functionFolders(this.dir, folder);
    const stamp = JSON.stringify([
      agent,
      role,
      disabled,
      folders.map(([, path]) => stampOf(orNothing(() => statSync(path, { throwIfNoEntry: false })))),
    ]);
    if (
      recent?.library.stamp === stamp &&
      recent.names.every((name) => this.isCurrent(recent.library.entries.get(name)))
    )
      return recent.library;
    const files = folders.flatMap(([origin, path]) => this.list(origin, path));
    return { agent, role, roleFolder: folder, files, disabled, stamp, ...winners(files, disabled, role) };
  }

  private isCurrent(entry?: Entry): boolean {
    return entry !== undefined && this.read(entry.file.path)[0] === entry.file;
  }
}
