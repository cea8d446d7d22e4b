import { existsSync } from "node:fs";
import { delimiter, join, relative } from "node:path";
import { isInside } from "../base/paths.ts";
import { variables } from "../base/variables.ts";
import type { Environment } from "../checks/probes.ts";

/** These would lead git or an installer back to the user's own repository or environment. */
const UNSET = [
  "GIT_DIR",
  "GIT_WORK_TREE",
  "GIT_INDEX_FILE",
  "VIRTUAL_ENV",
  "CONDA_PREFIX",
  "UV_PROJECT_ENVIRONMENT",
  "npm_config_local_prefix",
];

/** The variables for commands in the copy at `root`. Search paths that lead into `original` lead into the copy. */
export function copyEnvironment(original: string, root: string, dir: string): Environment {
  const moved = (name: string): string[] =>
    (variables()[name]?.split(delimiter) ?? []).map((path) =>
      isInside(original, path) ? join(root, relative(original, path)) : path,
    );
  const venv = join(dir, ".venv", "bin");
  return {
    ...Object.fromEntries(UNSET.map((name) => [name, undefined])),
    PATH: [...(existsSync(venv) ? [venv] : []), ...moved("PATH")].join(delimiter),
    PYTHONPATH: moved("PYTHONPATH").join(delimiter) || undefined,
    NODE_PATH: moved("NODE_PATH").join(delimiter) || undefined,
    PWD: dir,
    // In a folder shared with the checkout, Cargo would take a mutant's build for the user's.
    CARGO_TARGET_DIR: join(dir, "target"),
    POETRY_VIRTUALENVS_CREATE: "true",
    POETRY_VIRTUALENVS_IN_PROJECT: "true",
    PIPENV_VENV_IN_PROJECT: "1",
  };
}
