import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { variables } from "../base/variables.ts";

/**
 * An editable install points at the checkout. Python looks at PYTHONPATH first, so this variable makes a worktree or a
 * copy at `dir` run its own code. One with a virtual environment of its own has its own install.
 */
export function ownPythonPath(dir: string, earlier = variables().PYTHONPATH): { PYTHONPATH?: string } {
  const has = (...path: string[]): boolean => existsSync(join(dir, ...path));
  if (has(".venv") || (!has("pyproject.toml") && !has("setup.py"))) return {};
  const folder = has("src") && !has("src", "__init__.py") ? join(dir, "src") : dir;
  return { PYTHONPATH: [folder, earlier].filter(Boolean).join(delimiter) };
}
