import { existsSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { applyEdits, modify, type ParseError, parse } from "jsonc-parser";
import { FILES, readBytes, readText } from "../base/files.ts";
import { shipped } from "../base/package.ts";
import { openCodeConfig } from "../base/paths.ts";
import { Problem } from "../base/problem.ts";
import { gatherChecks } from "../checks/find.ts";
import { readConfig } from "../config/config.ts";

/** A copy inside the project is named by a relative path, which also holds on a teammate's machine. */
function specFor(dir: string, file: string): string {
  const inProject = relative(realpathSync(dir), shipped());
  if (inProject.startsWith("..") || isAbsolute(inProject)) return pathToFileURL(shipped()).href;
  return `./${relative(dirname(file), join(dir, inProject)).replaceAll("\\", "/")}`.replace(/^\.\/(?=\.\.\/)/, "");
}

/** Whether an entry of OpenCode's `plugin` list is this package. */
export const isOurPlugin = (spec: string): boolean =>
  spec.startsWith(pathToFileURL(shipped()).href) || /(^|\/)(opencode-)?loopcraft(@|\/|$)/.test(spec);

interface Edit {
  file: string;
  /** Nothing if the plugin is listed already. */
  text?: string;
}

function listPlugin(dir: string, name: "opencode" | "tui", schema: string, folders: string[]): Edit {
  const places = folders.flatMap((folder) => [".jsonc", ".json"].map((ending) => join(dir, folder, name + ending)));
  const files = places.filter((place) => existsSync(place)).map((file) => ({ file, text: `${readBytes(file)}` }));
  const listed = files.find(({ file, text }) =>
    pluginsOf(file, text).some((entry) => {
      const spec = String([entry].flat()[0]);
      return spec.startsWith(specFor(dir, file)) || isOurPlugin(spec);
    }),
  );
  if (listed) return { file: listed.file };
  const { file, text } = files[0] ?? { file: join(dir, `${name}.json`), text: `{\n  "$schema": "${schema}"\n}\n` };
  const [, bom = "", json = ""] = /^(\uFEFF?)(.*)$/s.exec(text) ?? [];
  const formattingOptions = { insertSpaces: !/^\t/m.test(json), tabSize: /^ +(?=")/m.exec(json)?.[0].length ?? 2 };
  const edited = applyEdits(json, modify(json, ["plugin", -1], specFor(dir, file), { formattingOptions }));
  return { file, text: bom + withShortList(edited) };
}

/** Formatters keep a list that fits on one line, and a project's own checks may read this file. */
const withShortList = (json: string): string =>
  json.replace(/^([ \t]*"plugin": )\[\s*((?:"[^"]*",?\s*)+)\]/m, (whole, key: string, items: string) => {
    const line = `${key}[${items.match(/"[^"]*"/g)?.join(", ")}]`;
    return line.length < 80 ? line : whole;
  });

function pluginsOf(file: string, text: string): unknown[] {
  const errors: ParseError[] = [];
  const config = parse(text.replace(/^\uFEFF/, ""), errors, { allowTrailingComma: true, allowEmptyContent: true });
  const line = text.slice(0, errors[0]?.offset).split("\n").length;
  if (errors[0]) throw new Problem(`${file}:${line}: not valid JSON. Fix it, and run this again.`);
  if (Array.isArray(config?.plugin ?? [])) return config?.plugin ?? [];
  throw new Problem(`${file}: "plugin" must be a list. Fix it, and run this again.`);
}

/** Lists the plugin and its sidebar in the project's OpenCode config, or the user's. Nothing is written unless both can be. */
export async function init(dir: string, isGlobal: boolean): Promise<void> {
  const home = isGlobal ? openCodeConfig() : dir;
  const folders = isGlobal ? [""] : ["", ".opencode"];
  mkdirSync(home, { recursive: true });
  const checks = await gatherChecks(dir, readConfig(dir));
  const edits = {
    plugin: listPlugin(home, "opencode", "https://opencode.ai/config.json", folders),
    sidebar: listPlugin(home, "tui", "https://opencode.ai/tui.json", folders),
  };
  for (const [what, { file, text }] of Object.entries(edits)) {
    if (text) writeFileSync(file, text);
    console.log(`${isGlobal ? file : relative(dir, file)}: ${text ? `added the ${what}` : `has the ${what} already`}`);
  }
  if (!isGlobal && edits.plugin.text?.includes(pathToFileURL(shipped()).href))
    console.log(
      "These name a path of this machine, and a loop's backup would commit them. Have git ignore them, or use `loopcraft init --global` in their place.",
    );
  for (const { name, command } of checks) console.log(`Check "${name}": ${command}`);
  if (checks.length === 0)
    console.log(`No checks were found. A plan will bring its own, or set "checks" in ${FILES.config}.`);
  if (
    existsSync(join(dir, "node_modules", "prettier")) &&
    !readText(join(dir, ".prettierignore"))?.includes(".opencode")
  )
    console.log("Add .opencode/loop* to .prettierignore, or your own runs of Prettier will object to a loop's files.");
  console.log('Next: start `opencode` and type /loop_start <goal>, or run `loopcraft run "<goal>"`.');
}
