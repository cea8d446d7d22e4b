import { extname } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { union } from "../base/lists.ts";
import { gitOrNothing } from "../git/git.ts";
import { envValuesIn, secretVariables } from "../workspace/env-values.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Finding } from "./evidence.ts";

export interface Secret {
  kind: string;
  range: readonly [start: number, end: number];
  /** From 1. */
  lines: [first: number, last: number];
}

/** The tokens, keys and passwords that secretlint knows. Some of its rules go by the file's name. */
export async function findSecrets(filePath: string, content: string): Promise<Secret[]> {
  const [{ lintSource }, preset, { secretLintProfiler }] = await Promise.all([
    import("@secretlint/core"),
    import("@secretlint/secretlint-rule-preset-recommend"),
    import("@secretlint/profiler"),
  ]);
  // Its profiler has no switch. It keeps a record of every call for good, and searches them all at each new call.
  secretLintProfiler.mark = (): void => {};
  const rules = preset.rules
    .filter(({ meta }) => !meta.id.endsWith("filter-comments"))
    .map((rule) => ({ id: rule.meta.id, rule }));
  const source = { filePath, content, ext: extname(filePath), contentType: "text" as const };
  const { messages } = await lintSource({ source, options: { config: { rules }, noPhysicFilePath: true } });
  return messages.map(({ range, loc, ruleId }) => ({
    kind: ruleId.replace(/.*rule-/, ""),
    range,
    lines: [loc.start.line, loc.end.line],
  }));
}

/** The values that are in no file of the tree. A value that is committed already is not a secret. */
export async function notIn(root: string, tree: string, values: string[]): Promise<string[]> {
  const lacking: string[] = [];
  for (const input of values)
    if ((await gitOrNothing(root, ["grep", "-qF", "-f", "-", tree], { input })) === undefined) lacking.push(input);
  return lacking;
}

const MASK = "[secret]";

/** A token is a long run of such characters, and a login is in a URL. Most texts have neither, and need no scan. */
const MAY_HOLD_ONE = /[\w+/=-]{20}|:\/\/|PRIVATE KEY/;

/** A long log is scanned in parts, as secretlint slows down with each find. They overlap by more than a private key. */
const PART = 40_000;
const OVERLAP = 7000;

async function secretsIn(text: string): Promise<string[]> {
  const found: string[] = [];
  for (let start = 0; start < text.length; start += PART) {
    const part = text.slice(start, start + PART + OVERLAP);
    const secrets = MAY_HOLD_ONE.test(part) ? await findSecrets("text.txt", part) : [];
    found.push(...secrets.map(({ range }) => part.slice(...range)));
  }
  return found;
}

/** The texts with every secret masked: what secretlint knows, the values of `.env` and the environment, and `more`. */
export async function maskAll(
  texts: string[],
  workspace: Workspace | undefined,
  more: string[] = [],
): Promise<string[]> {
  if (texts.every((text) => !text)) return texts;
  const suspect = texts.filter((text) => MAY_HOLD_ONE.test(text)).join("\n");
  // A colour's code ends in a letter, which would hide the start of a token.
  const found = await secretsIn(stripVTControlCharacters(suspect));
  const known = union(workspace?.secrets() ?? [], secretVariables());
  const present = known.filter((value) => texts.some((text) => text.includes(value)));
  const values = workspace ? await notIn(workspace.repository.root, "HEAD", present) : present;
  const secrets = union(found, more, values).filter(Boolean);
  // The longest first, since one may hold another.
  secrets.sort((a, b) => b.length - a.length);
  return texts.map((text) => secrets.reduce((rest, secret) => rest.replaceAll(secret, MASK), text));
}

export const mask = async (text: string, workspace: Workspace): Promise<string> =>
  (await maskAll([text], workspace))[0] ?? "";

/** Masks a text where no loop has recorded the `.env` files. The files of the folder `dir` are read instead. */
export const maskIn = async (dir: string, text: string): Promise<string> =>
  (await maskAll([text], undefined, envValuesIn(dir)))[0] ?? "";

/** Findings reach reports and notifications, so their secrets are masked. */
export async function maskFindings(workspace: Workspace, findings: Finding[]): Promise<Finding[]> {
  const texts = findings.flatMap((each) => [each.name, each.message, each.old ?? "", each.new ?? ""]);
  const safe = await maskAll(texts, workspace);
  return findings.map((each, index) => {
    const [name = "", message = "", old, now] = safe.slice(4 * index, 4 * index + 4);
    return { ...each, name, message, old: old || undefined, new: now || undefined };
  });
}

/** Data as JSON, with the secrets in its strings masked. */
export async function maskedJson(data: object, workspace?: Workspace, more?: string[]): Promise<string> {
  const strings: string[] = [];
  JSON.stringify(data, (_, value) => (typeof value === "string" ? strings.push(value) : value));
  const safe = (await maskAll(strings, workspace, more)).values();
  return JSON.stringify(data, (_, value) => (typeof value === "string" ? safe.next().value : value));
}
