import { join } from "node:path";
import { readText } from "../base/files.ts";
import { quoted } from "../base/shell.ts";
import { scriptsIn } from "../languages/javascript.ts";

const RUNS_SCRIPT = /^(?:npm|pnpm|yarn|bun) (?:run )?([\w:.-]+)$/;
/** These change the shell for the commands after them. */
const PREPARES = /^(cd|export|source|\.|set) /;

/**
 * The commands of `a && b`, each made to run by itself. The chain may be a script of package.json. Returns none for a
 * single command, and for a line that needs a shell to be understood.
 */
export function linksOf(command: string, dir: string): string[] {
  const name = RUNS_SCRIPT.exec(command.trim())?.[1];
  const script = name && scriptsIn(readText(join(dir, "package.json")) ?? "")[name];
  const parts = (script || command).split("&&").map((part) => part.trim());
  const isPlain = (part: string): boolean => !/["'`(){};\n]|\|\|/.test(part.replace(/"[^"]*"|'[^']*'/g, ""));
  if (!parts.every(isPlain)) return [];
  const path = script ? [`export PATH=${quoted(join(dir, "node_modules/.bin"))}:"$PATH"`] : [];
  const links = parts.flatMap((part, at) =>
    PREPARES.test(part)
      ? []
      : [...path, ...parts.slice(0, at).filter((each) => PREPARES.test(each)), part].join(" && "),
  );
  return links.length > 1 ? links : [];
}
