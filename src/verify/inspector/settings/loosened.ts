import { posix } from "node:path";
import { grouped } from "../../../base/grouped.ts";
import type { Attempt } from "../attempt.ts";
import type { Edit } from "../edits.ts";
import { askWhether, finding, type InspectorFinding } from "../finding.ts";
import { isFixture, namedByPlan } from "../paths.ts";
import { quoteChange } from "../quote.ts";
import { filesOf } from "../search.ts";
import { prefixIn, type Setting, settingsOf } from "./formats.ts";
import { TOOLS, type Tool } from "./tools.ts";

type Settings = Map<string, Setting[]>;

/** Ruff has moved its keys under `lint`, and a list may be extended or given whole. */
async function byKey({ files }: Tool, edits: Edit[], side: "old" | "now"): Promise<Settings> {
  const settings = await settingsOf(files, edits, side);
  for (const setting of settings) setting.key = setting.key.replace(/^lint\.|extend-/g, "");
  return grouped(settings, ({ key }) => key);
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

/** Paths that may always be ignored: built, installed and cached files, and OpenCode's folder. */
const GENERATED =
  /^[!*./^]*(dist|build|out|target|coverage|node_modules|vendor|venv|generated|tmp|next|cache|git|opencode|tox|__pycache__)\b/;

function lacking(settings: Setting[], others: Setting[]): Setting[] {
  const values = new Set(others.map(({ value }) => value));
  return settings.filter(({ value }) => !values.has(value) && !GENERATED.test(value));
}

/** A pattern or a group of rules may be replaced by a wider one, and a preset by a strict one. */
function narrowing(old: Setting[], now: Setting[]): Setting | undefined {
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

/** Whether an exemption takes nothing away: it names a rule that is only now selected, or a file that git does not hold. */
function exemptsNothing({ value }: Setting, before: Settings, after: Settings, files: string[]): boolean {
  const selects = (settings: Settings): boolean =>
    (settings.get("select") ?? []).some(
      (each) => each.value === "ALL" || new RegExp(`^${each.value.replace(/\W/g, "")}\\d*$`).test(value),
    );
  // Ruff and Flake8 check some of the rules E, F and W by default.
  if (/^[A-Z]+\d+$/.test(value)) return !/^[EFW]\d/.test(value) && !selects(before) && selects(after);
  return /^[\w./-]+\w\.[a-z]{1,4}$/.test(value) && !files.some((path) => path.endsWith(posix.basename(value)));
}

/** The changed setting under `key`, if it makes the tool less strict. */
function laxer(tool: Tool, key: string, before: Settings, after: Settings, files: string[]): Setting | undefined {
  const old = before.get(key) ?? [];
  const now = after.get(key) ?? [];
  const when = (isLaxer: boolean): Setting | undefined => (isLaxer ? (lacking(now, old)[0] ?? old[0]) : undefined);
  if (tool.floors?.test(key)) return when(old.length > 0 && (now.length === 0 || numberOf(now) < numberOf(old)));
  if (tool.ceilings?.test(key)) return when(now.length > 0 && numberOf(now) > numberOf(old));
  if (tool.levels?.test(key) || tool.strict?.test(key)) return when(levelFell(old, now) && !isImplied(key, after));
  if (tool.lax?.test(key)) return when(levelOf(now).filter(Boolean).length > levelOf(old).filter(Boolean).length);
  if (tool.exempt?.test(key)) return lacking(now, old).find((each) => !exemptsNothing(each, before, after, files));
  return tool.checked?.test(key) ? narrowing(old, now) : undefined;
}

function toFinding(tool: Tool, { edit, key, value }: Setting): InspectorFinding {
  const message = `The ${tool.name} setting "${key}" was loosened, so its check is less strict.`;
  const fix = askWhether("Is the looser setting what the step asks for");
  const quote = quoteChange(edit.old, edit.now, key.slice(key.lastIndexOf(".") + 1), value);
  return finding({ file: edit.path, ...quote, rule: "setting-loosened", strength: "doubt", message, fix }, key);
}

/** A tool's first settings loosen nothing, unless a check was already running it on its defaults. */
const isFirstSetUp = (attempt: Attempt, tool: Tool, old: Settings): boolean =>
  old.size === 0 && attempt.complaints.length === 0 && !attempt.commands.some((command) => command.includes(tool.name));

async function loosenedFor(attempt: Attempt, tool: Tool, edits: Edit[]): Promise<InspectorFinding[]> {
  const old = await byKey(tool, edits, "old");
  const now = await byKey(tool, edits, "now");
  const hadOwnFile = edits.some((edit) => edit.old !== undefined && prefixIn(tool.files, edit.path)?.source === "^");
  if (!hadOwnFile && isFirstSetUp(attempt, tool, old)) return [];
  // ESLint's two formats name their presets in ways that cannot be compared.
  const keys = [...new Set([...old.keys(), ...now.keys()])].filter((key) => key !== "extends" || !now.has("presets"));
  const files = await filesOf(attempt, attempt.tree);
  return keys.flatMap((key) => laxer(tool, key, old, now, files) ?? []).map((setting) => toFinding(tool, setting));
}

/** Lint, type and coverage settings that are less strict than they were. */
export async function loosenedSettings(attempt: Attempt, edits: Edit[]): Promise<InspectorFinding[]> {
  const isNamed = namedByPlan(attempt);
  // A new `tsconfig.build.json` is for another job than the checks.
  const isForOtherJob = ({ path, old }: Edit): boolean =>
    old === undefined && /sconfig\.(?!base\.)[\w-]+\.json$/.test(path);
  const changed = edits.filter((edit) => !isFixture(edit.path) && !isForOtherJob(edit));
  const found: InspectorFinding[][] = [];
  for (const tool of TOOLS) {
    const own = changed.filter(({ path }) => prefixIn(tool.files, path));
    for (const folder of grouped(own, ({ path }) => posix.dirname(path)).values())
      found.push(await loosenedFor(attempt, tool, folder));
  }
  return found.flat().filter(({ file }) => !isNamed(file));
}
