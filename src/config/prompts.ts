import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Liquid } from "liquidjs";
import { FILES, readText, readTyped } from "../base/files.ts";
import { shipped, shippedNames } from "../base/package.ts";
import { messageOf, Problem, unknown } from "../base/problem.ts";

/** Fills the named file of `prompts/`. A value is never read as a template, and a missing value is an error. */
export type Prompts = (name: string, values?: object) => string;

/** Where the project may put its own version of each prompt. */
export const overridePaths = (): string[] => shippedNames("prompts").map((name) => `${FILES.prompts}/${name}.md`);

/** A warning for each file in the project's prompts folder that has no built-in prompt's name. */
export function strayOverrides(dir: string): string[] {
  const known = shippedNames("prompts").map((name) => `${name}.md`);
  const files = existsSync(join(dir, FILES.prompts)) ? readdirSync(join(dir, FILES.prompts)) : [];
  const stray = files.filter((file) => /\.md$/i.test(file) && !known.includes(file));
  return stray.map((file) => `${FILES.prompts}/${file}: ${unknown("prompt", file, known)}`);
}

export function readPrompts(dir: string): Prompts {
  const templates: Record<string, string> = {};
  const liquid = new Liquid({
    templates,
    strictVariables: true,
    lenientIf: true,
    cache: true,
    greedy: false,
    trimTagRight: true,
    renderLimit: 2000,
  });
  const explained = <T>(name: string, work: () => T): T => {
    try {
      return work();
    } catch (error) {
      throw new Problem(
        `The prompt ${name} cannot be filled: ${messageOf(error)}. Fix or remove your version in ${FILES.prompts}/.`,
      );
    }
  };
  for (const path of overridePaths()) {
    const file = path.slice(FILES.prompts.length + 1);
    const own = readTyped(join(dir, path));
    if (own) explained(file, () => liquid.parse(own));
    templates[file.slice(0, -3)] = `${(own ?? readText(shipped("prompts", file)) ?? "").trimEnd()}\n`;
  }
  return (name, values) => explained(`${name}.md`, () => String(liquid.renderFileSync(name, values)).trim());
}
