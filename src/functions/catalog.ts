import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Config } from "../project/config.ts";
import { type Broken, type Definition, readDefinition } from "./definition.ts";
import { functionFolders, labelOf, type Origin, roleFolder } from "./places.ts";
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
}

/** The files that are not broken. */
export const definitionsOf = (entries: Iterable<Entry>): Definition[] =>
  [...entries].flatMap(({ file }) => ("error" in file ? [] : [file]));

const autoNames = ({ name, auto_activate }: Definition): string[] =>
  auto_activate === true ? [name] : auto_activate || [];

/** What the call gives, or nothing: a folder that is absent, or a link that leads nowhere, holds no function. */
function ifReadable<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** The function files of a project. Each scan sees every edit, and parses only the files that changed. */
export class Catalog {
  private readonly parsed = new Map<string, { stamp: string; file: Definition | Broken }>();

  constructor(private readonly dir: string) {}

  private read(path: string): (Definition | Broken)[] {
    const stat = ifReadable(() => statSync(path));
    if (!stat?.isFile()) return [];
    const stamp = `${stat.ino} ${stat.size} ${stat.ctimeMs}`;
    const known = this.parsed.get(path);
    const file = known?.stamp === stamp ? known.file : readDefinition(path, labelOf(this.dir, path));
    this.parsed.set(path, { stamp, file });
    return [file];
  }

  list(origin: Origin, folder: string): Entry[] {
    const names = (ifReadable(() => readdirSync(folder)) ?? []).filter((name) => /^[^.].*\.md$/i.test(name));
    return names.sort().flatMap((name) => this.read(join(folder, name)).map((file) => ({ origin, file })));
  }

  scan(agent: string, config: Pick<Config, "roles" | "disable_functions">): Library {
    const folder = roleFolder(this.dir, agent, config.roles);
    const role = readRole(this.dir, folder);
    const disabled = [...config.disable_functions.map((name) => name.toLowerCase()), ...role.disable_functions];
    const files = functionFolders(this.dir, folder).flatMap(([origin, path]) => this.list(origin, path));
    const entries = new Map<string, Entry>();
    for (const entry of files)
      if (!entries.has(entry.file.name) && !disabled.includes(entry.file.name)) entries.set(entry.file.name, entry);
    const definitions = definitionsOf(entries.values());
    const auto = [...new Set([...role.auto_activate, ...definitions.flatMap(autoNames)])];
    const produced = new Set(definitions.flatMap(({ produces }) => produces));
    return { agent, role, roleFolder: folder, entries, files, disabled, auto, produced };
  }
}
