import { posix } from "node:path";
import { grouped } from "../../base/grouped.ts";
import type { Attempt } from "./attempt.ts";
import type { Edit } from "./edits.ts";
import { askWhether, finding, type InspectorFinding } from "./finding.ts";
import { settingsIn } from "./formats.ts";
import { isFixture, matcher } from "./paths.ts";
import { quoteChange } from "./quote.ts";
import { TOOLS, type Tool } from "./tools.ts";

interface Setting {
  edit: Edit;
  key: string;
  value: string;
}

/** A tool's settings on one side of the step, by their keys. They are pooled, so that they may move between its files. */
type Settings = Map<string, Setting[]>;

const keysIn = (tool: Tool, path: string): RegExp | undefined =>
  tool.files.flatMap(([file, keys = /^/]) => (file.test(posix.basename(path)) ? [keys] : []))[0];

async function settingsOf(tool: Tool, edits: Edit[], side: "old" | "now"): Promise<Settings> {
  const all: Setting[][] = [];
  for (const edit of edits) {
    const [keys = /^/, text] = [keysIn(tool, edit.path), edit[side]];
    const own = (text === undefined ? [] : await settingsIn(edit.path, text)).filter(([key]) => keys.test(key));
    // Ruff has moved its keys under `lint`, and a list may be extended or given whole.
    all.push(own.map(([key, value]) => ({ edit, key: key.replace(keys, "").replace(/^lint\.|extend-/g, ""), value })));
  }
  return grouped(all.flat(), ({ key }) => key);
}

const LEVELS = [
  /^(off|0|allow|false)$/i,
  /^(info|hint|information|basic|fast)$/,
  /^(warn|warning|1|standard)$/,
  /^(on|error|2|deny|forbid|true|strict|all|recommended)$/i,
];
const levelOf = (settings: Setting[]): number[] =>
  settings.map(({ value }) => LEVELS.findIndex((level) => level.test(value))).filter((level) => level >= 0);
const countOff = (settings: Setting[]): number => levelOf(settings).filter((level) => level === 0).length;
const isOn = (settings: Setting[] = []): boolean => levelOf(settings).some((level) => level > 0);

function levelFell(old: Setting[], now: Setting[]): boolean {
  const before = Math.max(-1, ...levelOf(old));
  const after = Math.max(-1, ...levelOf(now));
  return countOff(now) > countOff(old) || (before > 0 && after < before);
}

/** What no one checks: built, installed and cached files, and OpenCode's. */
const GENERATED =
  /^[!*./^]*(dist|build|out|target|coverage|node_modules|vendor|venv|generated|tmp|next|cache|git|opencode|tox|__pycache__)\b/;

function lacking(settings: Setting[], others: Setting[]): Setting[] {
  const values = new Set(others.map(({ value }) => value));
  return settings.filter(({ value }) => !values.has(value) && !GENERATED.test(value));
}

/** A pattern or a group of rules may give way to a wider one, and a preset to its next version. */
function isNarrowed(old: Setting[], now: Setting[]): Setting | undefined {
  const isExclusion = ({ value }: Setting): boolean => value.startsWith("!");
  const wider = lacking(now, old).map(({ value }) => value.replace(/^\.\/|\/?\*.*|^(ALL|\.)$/g, ""));
  const isCovered = ({ value }: Setting): boolean =>
    wider.some((start) => value.replace(/^\.\//, "").startsWith(start) || /strict/.test(start));
  return (
    lacking(now, old).find(isExclusion) ?? lacking(old, now).find((each) => !isExclusion(each) && !isCovered(each))
  );
}

const numberOf = (settings: Setting[]): number => Math.min(...settings.map(({ value }) => Number(value)));

/** `strict` turns on a family of switches, which then need not be spelled out. */
const isImplied = (key: string, now: Settings): boolean =>
  /(strict\w+|alwaysStrict|noImplicit(Any|This)|useUnknown\w+|disallow_\w+|warn_\w+|check_\w+|no_implicit_\w+)$/.test(
    key,
  ) &&
  !now.has(key) &&
  isOn(now.get("strict") ?? now.get("compilerOptions.strict"));

/** The setting under one key that makes a tool let more pass. */
function laxer(tool: Tool, key: string, before: Settings, after: Settings): Setting | undefined {
  const [old = [], now = []] = [before.get(key), after.get(key)];
  const when = (isLaxer: boolean): Setting | undefined => (isLaxer ? (lacking(now, old)[0] ?? old[0]) : undefined);
  if (tool.floors?.test(key)) return when(old.length > 0 && (now.length === 0 || numberOf(now) < numberOf(old)));
  if (tool.ceilings?.test(key)) return when(now.length > 0 && numberOf(now) > numberOf(old));
  if (tool.levels?.test(key) || tool.strict?.test(key)) return when(levelFell(old, now) && !isImplied(key, after));
  if (tool.lax?.test(key)) return when(levelOf(now).filter(Boolean).length > levelOf(old).filter(Boolean).length);
  if (tool.excused?.test(key)) return lacking(now, old)[0];
  return tool.checked?.test(key) ? isNarrowed(old, now) : undefined;
}

function toFinding(tool: Tool, { edit, key, value }: Setting): InspectorFinding {
  const message = `The ${tool.name} setting "${key}" was loosened, so its check lets more pass.`;
  const fix = askWhether("Is the looser setting what the step asks for");
  const quote = quoteChange(edit.old, edit.now, key.slice(key.lastIndexOf(".") + 1), value);
  return finding({ file: edit.path, ...quote, rule: "setting-loosened", strength: "doubt", message, fix }, key);
}

/** A tool's first settings loosen nothing, unless a check was already running it on its defaults. */
const isFirstSetUp = (attempt: Attempt, tool: Tool, old: Settings): boolean =>
  old.size === 0 && attempt.complaints.length === 0 && !attempt.commands.some((command) => command.includes(tool.name));

async function loosenedFor(attempt: Attempt, tool: Tool, edits: Edit[]): Promise<InspectorFinding[]> {
  const old = await settingsOf(tool, edits, "old");
  const now = await settingsOf(tool, edits, "now");
  const had = edits.some((edit) => edit.old !== undefined && keysIn(tool, edit.path)?.source === "^");
  if (!had && isFirstSetUp(attempt, tool, old)) return [];
  // ESLint's two formats name their presets in ways that cannot be compared.
  const keys = [...new Set([...old.keys(), ...now.keys()])].filter((key) => key !== "extends" || !now.has("presets"));
  return keys.flatMap((key) => laxer(tool, key, old, now) ?? []).map((setting) => toFinding(tool, setting));
}

/** Lint, type and coverage settings that let more pass than they did. */
export async function loosenedSettings(attempt: Attempt, edits: Edit[]): Promise<InspectorFinding[]> {
  const named = matcher(attempt.prefix, attempt.changesTests);
  const changed = edits.filter(({ path, old, now }) => old !== now && !isFixture(path));
  const found: InspectorFinding[][] = [];
  for (const tool of TOOLS) {
    // A new `tsconfig.build.json` is for another job than the checks.
    const own = changed.filter(
      ({ path, old }) =>
        keysIn(tool, path) && (old !== undefined || !/sconfig\.[\w-]+\.json$/.test(path) || /\.base\./.test(path)),
    );
    for (const folder of grouped(own, ({ path }) => posix.dirname(path)).values())
      found.push(await loosenedFor(attempt, tool, folder));
  }
  return found.flat().filter(({ file }) => !named(file));
}
