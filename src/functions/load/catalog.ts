import { readdirSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";
import { orNothing } from "../../base/problem.ts";
import type { Config } from "../../config/config.ts";
import { type Broken, type Definition, readDefinition } from "./definition.ts";
import { functionFolders, labelOf, type Origin, roleFolder } from "./paths.ts";
import { type Role, readRole } from "./role.ts";

export interface CatalogEntry {
  origin: Origin;
  file: Definition | Broken;
}

/** The functions that one agent can use, as one scan of the folders found them. */
export interface Library {
  agent: string;
  role: Role;
  roleFolder?: string;
  /** The file that is used for each name. Disabled names are left out. */
  entries: Map<string, CatalogEntry>;
  /** Every file in the order of the folders, including those that another file overrides. */
  files: CatalogEntry[];
  disabled: string[];
  /** The functions that `auto_activate` activates at each message of the user's. */
  auto: string[];
  /** The artifacts that some function `produces`. */
  produced: Set<string>;
  /** Changes when a file is added or removed, or when the role or the config changes. */
  stamp: string;
}

/** An earlier scan, and the names that are about to be used. */
export interface Recent {
  library: Library;
  names: string[];
}

/** The files that are not broken. */
export const definitionsOf = (entries: Iterable<CatalogEntry>): Definition[] =>
  [...entries].flatMap(({ file }) => ("error" in file ? [] : [file]));

const autoNames = ({ name, auto_activate }: Definition): string[] =>
  auto_activate === true ? [name] : auto_activate || [];

/** Chooses the file for each name, and collects what the chosen files activate and produce. */
function choose(files: CatalogEntry[], disabled: string[], role: Role): Pick<Library, "entries" | "auto" | "produced"> {
  const entries = new Map<string, CatalogEntry>();
  for (const entry of files)
    if (!entries.has(entry.file.name) && !disabled.includes(entry.file.name)) entries.set(entry.file.name, entry);
  const definitions = definitionsOf(entries.values());
  const auto = [...new Set([...role.auto_activate, ...definitions.flatMap(autoNames)])];
  return { entries, auto, produced: new Set(definitions.flatMap(({ produces }) => produces)) };
}

const stampOf = (stat?: Stats): string => `${stat?.ino} ${stat?.size} ${stat?.ctimeMs}`;

/**
 * The function files of a project. A scan parses only the files that have changed. A missing folder or a broken link
 * counts as having no functions.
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

  list(origin: Origin, folder: string): CatalogEntry[] {
    const names = (orNothing(() => readdirSync(folder)) ?? []).filter((name) => /^[^.].*\.md$/i.test(name));
    return names.sort().flatMap((name) => this.read(join(folder, name)).map((file) => ({ origin, file })));
  }

  /** Returns `recent.library` again if the folders and the files of `recent.names` are unchanged, which is faster. */
  scan(agent: string, config: Pick<Config, "roles" | "disable_functions">, recent?: Recent): Library {
    const folder = roleFolder(this.dir, agent, config.roles);
    const role = readRole(this.dir, folder);
    const disabled = [...config.disable_functions.map((name) => name.toLowerCase()), ...role.disable_functions];
    const folders = functionFolders(this.dir, folder);
    const stats = folders.map(([, path]) => orNothing(() => statSync(path, { throwIfNoEntry: false })));
    const stamp = JSON.stringify([agent, role, disabled, stats.map(stampOf)]);
    const { library, names = [] } = recent ?? {};
    if (library?.stamp === stamp && names.every((name) => this.isCurrent(library.entries.get(name)))) return library;
    const files = folders.flatMap(([origin, path]) => this.list(origin, path));
    return { agent, role, roleFolder: folder, files, disabled, stamp, ...choose(files, disabled, role) };
  }

  private isCurrent(entry?: CatalogEntry): boolean {
    return entry !== undefined && this.read(entry.file.path)[0] === entry.file;
  }
}
