import { readdirSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { orNothing, unknown } from "../../base/problem.ts";
import { Config, readConfig } from "../../config/config.ts";
import { Catalog, type CatalogEntry, definitionsOf, type Library } from "./catalog.ts";
import { type Definition, readDefinition } from "./definition.ts";
import { labelOf, roleHomes } from "./paths.ts";
import { type Role, readRoleFile } from "./role.ts";
import { NOT_IN_LOOPS, warningsOf } from "./warnings.ts";

export interface Remark {
  level: "error" | "warning" | "note" | "ok";
  message: string;
}

const error = (message: string): Remark => ({ level: "error", message });
const warning = (message: string): Remark => ({ level: "warning", message });
const note = (message: string): Remark => ({ level: "note", message });

const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

/** An invalid config is reported by another check, and must not hide the errors of the functions. */
const configOf = (dir: string): Config => orNothing(() => readConfig(dir)) ?? Config.parse({});

const agentsOf = (dir: string, { roles }: Config): string[] => [
  ...Object.keys(roles),
  ...roleHomes(dir).flatMap((home) =>
    isFolder(home) ? readdirSync(home).filter((name) => isFolder(join(home, name))) : [],
  ),
];

function checkRole(role: Role, known: string[]): Remark[] {
  if (role.error) return [error(role.error)];
  const unknownNames = (["functions", "auto_activate", "disable_functions"] as const).flatMap((key) =>
    role[key]
      .filter((name) => !known.includes(name))
      .map((name) => `${role.at([key])}: ${unknown("function", name, known)}`),
  );
  const notInLoops = role.auto_activate.length > 0 ? [`${role.at(["auto_activate"])}: ${NOT_IN_LOOPS}`] : [];
  return [...role.warnings, ...unknownNames, ...notInLoops].map(warning);
}

function checkEntry({ origin, file }: CatalogEntry, library: Library, definitions: Map<string, Definition>): Remark[] {
  if ("error" in file) return [error(file.error)];
  const namesakes = library.files.filter((other) => other.file.name === file.name && other.file.path !== file.path);
  const twin = namesakes.find((other) => dirname(other.file.path) === dirname(file.path));
  const shadows = origin !== "built-in" && namesakes.some((other) => other.origin === "built-in");
  const at = file.at(["name"]);
  return [
    ...warningsOf(file, definitions, library.roleFolder).map(warning),
    ...(twin ? [warning(`${at}: ${basename(twin.file.path)} is named "${file.name}" too. Rename one.`)] : []),
    ...(shadows ? [note(`${at}: this file replaces the built-in "${file.name}".`)] : []),
  ];
}

const byName = (entries: CatalogEntry[]): Map<string, Definition> =>
  new Map(definitionsOf(entries.toReversed()).map((definition) => [definition.name, definition]));

function checkLibrary(library: Library): Remark[] {
  const definitions = byName(library.files);
  const known = library.files.map(({ file }) => file.name);
  const ofFiles = library.files.flatMap((entry) => checkEntry(entry, library, definitions));
  return [...checkRole(library.role, known), ...ofFiles];
}

/** A file may refer to the functions in its folder, in the other given files, and in the project. */
function checkFiles(dir: string, paths: string[], catalog: Catalog, base: Library): Remark[] {
  const isRole = (path: string): boolean => /\.ya?ml$/i.test(path);
  const given = paths
    .filter((path) => !isRole(path))
    .map((path): CatalogEntry => ({ origin: "project", file: readDefinition(path, labelOf(dir, path)) }));
  const folders = new Set(paths.map((path) => (isRole(path) ? join(dirname(path), "functions") : dirname(path))));
  const neighbours = [...folders].flatMap((folder) => catalog.list("project", folder));
  const all = [...given, ...neighbours, ...base.files];
  const definitions = byName(all);
  const known = all.map(({ file }) => file.name);
  return [
    ...paths.filter(isRole).flatMap((path) => checkRole(readRoleFile(path, labelOf(dir, path)), known)),
    ...given.flatMap((entry) => checkEntry(entry, base, definitions)),
  ];
}

/** Checks the given function and role files. With no files, checks every file that any agent can use. */
export async function checkFunctions(dir: string, files: string[] = []): Promise<Remark[]> {
  const catalog = new Catalog(dir);
  const config = configOf(dir);
  const paths = files.map((file) => resolve(dir, file));
  const remarks =
    paths.length > 0
      ? checkFiles(dir, paths, catalog, catalog.scan("", config))
      : ["", ...agentsOf(dir, config)].flatMap((agent) => checkLibrary(catalog.scan(agent, config)));
  return [...new Map(remarks.map((each) => [each.message, each])).values()];
}
