// Reads a tool's settings as a flat list of keys and values, whatever the format of its files.
import { basename } from "node:path";
import { parse as parseJson } from "jsonc-parser";
import { parse } from "../../../languages/parse.ts";
import { field, find, nameOf, parts, type Syntax, spelled } from "../../../languages/syntax.ts";
import type { Edit } from "../edits.ts";

type Entry = [key: string, value: string];

/** Each file name of a tool, with the prefix of the tool's own keys in that file. */
export type SettingsFiles = [file: RegExp, prefix?: RegExp][];

export interface Setting {
  edit: Edit;
  /** Without the tool's prefix. */
  key: string;
  value: string;
}

/** In ESLint's `indent: ["error", 2]`, only the first item is the rule's level. */
const keyOfItem = (key: string, index: number): string =>
  index > 0 && /(^|\.)rules\.[^.]+$/.test(key) ? `${key}.options` : key;

function flattened(value: unknown, key = ""): Entry[] {
  if (Array.isArray(value)) return value.flatMap((each, index) => flattened(each, keyOfItem(key, index)));
  if (typeof value !== "object" || value === null) return value === undefined ? [] : [[key, String(value)]];
  return Object.entries(value).flatMap(([name, each]) => flattened(each, key ? `${key}.${name}` : name));
}

function fromIni(text: string): Entry[] {
  return text
    .replace(/^\s*[#;].*/gm, "")
    .split(/^\[/m)
    .flatMap((section) =>
      [...section.matchAll(/^([\w-]+)\s*[=:](.*(?:\n+[ \t].*)*)/gm)].flatMap(([, key, value = ""]) =>
        flattened(value.trim().split(key === "addopts" ? /\s+/ : /[\s,]+/), `${section.split("]")[0]}.${key}`),
      ),
    );
}

/** The settings that a script exports, following its constants. */
function fromScript(root: Syntax): Entry[] {
  const declarations = find(root, ({ kind }) => kind === "declaration");
  const constants = new Map(declarations.map((node) => [nameOf(node), field(node, "value")]));
  const walk = (node: Syntax | undefined, key: string, seen: string[]): Entry[] => {
    if (!node) return [];
    const under = (name: string): string => (key ? `${key}.${name}` : name);
    if (node.type === "pair") return walk(field(node, "value"), under(spelled(field(node, "key"))), seen);
    const here = node.type === "shorthand_property_identifier" ? under(node.text) : key;
    if (node.type.endsWith("identifier") && constants.has(node.text) && !seen.includes(node.text))
      return walk(constants.get(node.text), here, [...seen, node.text]);
    if (node.text) return here || node.type === "string" ? [[here, node.text]] : [];
    return parts(node).flatMap((child, index) =>
      walk(child, node.type === "array" ? keyOfItem(key, index) : key, seen),
    );
  };
  return parts(root)
    .filter(({ type }) => /^(export|expression)_statement$/.test(type))
    .flatMap((node) => walk(node, "", []));
}

async function fromMarkup(path: string, text: string): Promise<Entry[]> {
  const reader: { parse(text: string): unknown } = path.endsWith(".toml")
    ? await import("smol-toml")
    : await import("yaml");
  try {
    return flattened(reader.parse(text));
  } catch {
    // The tool cannot read it either, and its check will say why.
    return [];
  }
}

/** ESLint's flat config has two settings with no key: the presets that it spreads, and its global ignores. */
function fromFlatConfig(text: string): Entry[] {
  const code = text.replace(/^\s*\/\/.*/gm, "");
  const presets = code.match(/\b\w+\.configs(\.\w+|\[[^\]\n]*\])+/g) ?? [];
  const ignored = /globalIgnores\(\[([^\]]*)/.exec(code)?.[1]?.match(/[^\s"',]+/g) ?? [];
  return [...flattened(presets, "presets"), ...flattened(ignored, "ignores")];
}

async function read(path: string, text: string): Promise<Entry[]> {
  const script = await parse(path, text);
  if (script) return [...fromScript(script), ...(path.includes("eslint.config") ? fromFlatConfig(text) : [])];
  if (path.endsWith(".npmrc")) return fromIni(`[npm]\n${text}`);
  if (path.endsWith("ignore")) return flattened(text.match(/^[^#!\s].*/gm) ?? [], "ignores");
  if (/\.(ini|cfg|coveragerc|flake8)$|pylintrc$/.test(path)) return fromIni(text);
  return /\.jsonc?$/.test(path) || (path.endsWith("rc") && /^\s*[{/]/.test(text))
    ? flattened(parseJson(text))
    : fromMarkup(path, text);
}

const FAIL_UNDER = /--cov-fail-under[= ]+([\d.]+)/;

/** pytest's options may hold a coverage threshold, which is a setting of its own. */
function withThreshold(settings: Entry[]): Entry[] {
  const options = settings.filter(([key]) => key.endsWith(".addopts"));
  const [key = ""] = options[0] ?? [];
  const joined = options.map(([, value]) => value).join(" ");
  const threshold = FAIL_UNDER.exec(joined)?.[1];
  if (!threshold) return settings;
  const others = settings.filter((setting) => !options.includes(setting));
  return [...others, [key, joined.replace(FAIL_UNDER, "")], [key.replace(/addopts$/, "cov-fail-under"), threshold]];
}

/** The prefix of the tool's keys in a file. Undefined if the file is not one of the tool's. */
export const prefixIn = (files: SettingsFiles, path: string): RegExp | undefined =>
  files.flatMap(([file, prefix = /^/]) => (file.test(basename(path)) ? prefix : []))[0];

/** A tool's settings on one side of some edits. All its files are read together, so a setting may move between them. */
export async function settingsOf(files: SettingsFiles, edits: Edit[], side: "old" | "now"): Promise<Setting[]> {
  const settings: Setting[][] = [];
  for (const edit of edits) {
    const prefix = prefixIn(files, edit.path) ?? /^/;
    const own = withThreshold(edit[side] ? await read(edit.path, edit[side]) : []).filter(([key]) => prefix.test(key));
    settings.push(own.map(([key, value]) => ({ edit, key: key.replace(prefix, ""), value })));
  }
  return settings.flat();
}
