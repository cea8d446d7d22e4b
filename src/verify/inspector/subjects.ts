import { posix } from "node:path";
import { git, records } from "../../git/git.ts";
import type { Attempt } from "./attempt.ts";
import { holding } from "./mentions.ts";
import { isCode, isNamedAsTest, isTestSide } from "./paths.ts";

const testsHold = async (attempt: Attempt, ...wanted: string[]): Promise<boolean> =>
  (await holding(attempt, attempt.tree, ...wanted)).some(isNamedAsTest);

async function isPythonSubject(attempt: Attempt, module: string): Promise<boolean> {
  const paths = records(await git(attempt.root, ["ls-tree", "-r", "-z", "--name-only", attempt.tree]));
  const ends = [".py", "/__init__.py"].map((end) => `/${module.replaceAll(".", "/")}${end}`);
  const isOwn = paths.some((path) => !isTestSide(path) && ends.some((end) => `/${path}`.endsWith(end)));
  return isOwn && testsHold(attempt, `import ${module}`, `from ${module} `);
}

async function isCalledSubject(attempt: Attempt, name: string): Promise<boolean> {
  const declarations = [
    `def ${name}(`,
    `class ${name}`,
    `function ${name}(`,
    `var ${name} =`,
    `  ${name}(`,
    `exports.${name} =`,
  ];
  const defined = (await holding(attempt, attempt.tree, ...declarations)).some(
    (path) => isCode(path) && !isTestSide(path),
  );
  return defined && testsHold(attempt, ` ${name}(`, `.${name}(`, `(${name}(`);
}

/** Whether tests import this module of the project (`from /src/add`, `from calc`), or call this function of it. */
export function isSubject(attempt: Attempt, name: string): Promise<boolean> {
  if (!name.startsWith("from ")) return isCalledSubject(attempt, name);
  if (!name.startsWith("from /")) return isPythonSubject(attempt, name.slice("from ".length));
  return testsHold(attempt, ...['"', "'", ".js", ".ts"].map((end) => `/${posix.basename(name)}${end}`));
}
