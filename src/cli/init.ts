import { accessSync, constants, existsSync, mkdirSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { applyEdits, type JSONPath, modify } from "jsonc-parser";
import { FILES, readBytes, readText } from "../base/files.ts";
import { readJson } from "../base/json.ts";
import { shipped } from "../base/package.ts";
import { openCodeConfig } from "../base/paths.ts";
import { Problem } from "../base/problem.ts";
import { writeText } from "../base/write.ts";
import { gatherChecks } from "../checks/find.ts";
import { readConfig } from "../config/config.ts";
import { findOpenCode, installedOpenCode } from "../opencode/installed.ts";

/** How to list the plugin. If the package is inside the project, a relative path also works on a teammate's machine. */
function specFor(dir: string, file: string): string {
  const inProject = relative(realpathSync(dir), shipped());
  if (inProject.startsWith("..") || isAbsolute(inProject)) return pathToFileURL(shipped()).href;
  return `./${relative(dirname(file), join(dir, inProject))}`.replace(/^\.\/(?=\.\.\/)/, "");
}

/** Whether an entry of OpenCode's `plugin` list is this package. */
const isOurPlugin = (spec: string): boolean =>
  spec.startsWith(pathToFileURL(shipped()).href) || /(^|\/)(opencode-)?loopcraft(@|\/|$)/.test(spec);

interface Edit {
  file: string;
  /** The file's new text. Absent if the plugin is already listed correctly. */
  text?: string;
  isUpgrade?: boolean;
}

/** One entry of a list of plugins, and where its name stands in the file. */
interface Listing {
  spec: string;
  path: JSONPath;
}

/** OpenCode 2 ignores a plugin that is listed by its file. The package's folder works on both versions. */
const ENTRY_FILE = /\/dist\/(index|tui)\.js$/;

function edited(text: string, path: JSONPath, value: string): string {
  const [, bom = "", json = ""] = /^(\uFEFF?)(.*)$/s.exec(text) ?? [];
  const formattingOptions = { insertSpaces: !/^\t/m.test(json), tabSize: /^ +(?=")/m.exec(json)?.[0].length ?? 2 };
  return bom + withShortList(applyEdits(json, modify(json, path, value, { formattingOptions })));
}

/** How the project indents its JSON. Its formatter may check the files that `init` writes. */
function indentIn(dir: string): string {
  const samples = ["biome.json", "biome.jsonc", "deno.json", "package.json"].map((name) => readText(join(dir, name)));
  return /^[ \t]+(?=")/m.exec(samples.join("\n"))?.[0] ?? "  ";
}

function listPlugin(dir: string, name: "opencode" | "tui", folders: string[], keys: string[]): Edit {
  const places = folders.flatMap((folder) => [".jsonc", ".json"].map((ending) => join(dir, folder, name + ending)));
  const files = places.filter((place) => existsSync(place)).map((file) => ({ file, text: `${readBytes(file)}` }));
  for (const { file, text } of files) {
    const listings = keys.flatMap((key) => listingsOf(file, text, key));
    const ours = listings.find(({ spec }) => spec.startsWith(specFor(dir, file)) || isOurPlugin(spec));
    if (ours && !ENTRY_FILE.test(ours.spec)) return { file };
    if (ours) return { file, text: edited(text, ours.path, ours.spec.replace(ENTRY_FILE, "")), isUpgrade: true };
  }
  const schema = `https://opencode.ai/${name === "tui" ? "tui" : "config"}.json`;
  const { file, text } = files[0] ?? {
    file: join(dir, `${name}.json`),
    text: `{\n${indentIn(dir)}"$schema": "${schema}"\n}\n`,
  };
  return { file, text: edited(text, ["plugin", -1], specFor(dir, file)) };
}

/** Puts a short list on one line, as a formatter would. The project's own checks may test this file's format. */
const withShortList = (json: string): string =>
  json.replace(/^([ \t]*"plugin": )\[\s*((?:"[^"]*",?\s*)+)\]/m, (whole, key: string, items: string) => {
    const line = `${key}[${items.match(/"[^"]*"/g)?.join(", ")}]`;
    return line.length < 80 ? line : whole;
  });

function listingsOf(file: string, text: string, key: string): Listing[] {
  const { data } = readJson(file, text.replace(/^\uFEFF/, ""));
  const entries = (data as Record<string, unknown> | undefined)?.[key] ?? [];
  if (!Array.isArray(entries)) throw new Problem(`${file}: "${key}" must be a list. Fix it, and run this again.`);
  return entries.map((entry, index) => {
    if (Array.isArray(entry)) return { spec: String(entry[0]), path: [key, index, 0] };
    if (entry?.package) return { spec: String(entry.package), path: [key, index, "package"] };
    return { spec: String(entry), path: [key, index] };
  });
}

/** Lists the plugin and its sidebar in OpenCode's config. If either file cannot be parsed, neither is written. */
export async function init({ dir, global: isGlobal }: { dir: string; global?: boolean }): Promise<void> {
  const home = isGlobal ? openCodeConfig() : dir;
  const folders = isGlobal ? [""] : ["", ".opencode"];
  mkdirSync(home, { recursive: true });
  const checks = await gatherChecks(dir, readConfig(dir));
  // If no OpenCode is installed yet, write the files for version 1. Version 2 reads those too.
  const major = findOpenCode(dir) ? (await installedOpenCode(dir)).major : 1;
  // Version 2 also has the key "plugins", and loads the sidebar with the plugin.
  const edits = {
    plugin: listPlugin(home, "opencode", folders, major === 2 ? ["plugin", "plugins"] : ["plugin"]),
    ...(major === 1 && { sidebar: listPlugin(home, "tui", folders, ["plugin"]) }),
  };
  for (const [what, { file, text, isUpgrade }] of Object.entries(edits)) {
    // `writeText` would replace a read-only config, so check the permission first.
    if (text && existsSync(file)) accessSync(file, constants.W_OK);
    if (text) writeText(file, text);
    const done = isUpgrade ? `now lists the ${what} by its folder` : `added the ${what}`;
    console.log(`${isGlobal ? file : relative(dir, file)}: ${text ? done : `has the ${what} already`}`);
  }
  if (!isGlobal && edits.plugin.text?.includes(pathToFileURL(shipped()).href))
    console.log(
      "The config now has a path of this machine, and a loop's backup would commit that path. Add the config to .gitignore, or use `loopcraft init --global` instead.",
    );
  for (const { name, command } of checks) console.log(`Check "${name}": ${command}`);
  if (checks.length === 0)
    console.log(`No checks were found. A plan will bring its own, or set "checks" in ${FILES.config}.`);
  const hasPrettier = existsSync(join(dir, "node_modules", "prettier"));
  if (hasPrettier && !readText(join(dir, ".prettierignore"))?.includes(".opencode"))
    console.log("Add .opencode/loop* to .prettierignore, or your own runs of Prettier will object to a loop's files.");
  console.log(
    "Next: try the checks with `loopcraft check --run`. Then run `loopcraft queue <ticket.md>`, or type /loop_start <goal> in `opencode`.",
  );
}
