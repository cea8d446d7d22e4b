import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { isInside } from "../../base/paths.ts";
import { variables } from "../../base/variables.ts";
import type { Environment } from "../../checks/probes.ts";
import type { Lab } from "./lab.ts";

// With no setup, the copy has no packages. Search paths let it read the checkout's packages, without a symlink.

const VENVS = [".venv", "venv"];
const LEADING_VENV = /(^|&&\s*)(?:\.\/)?\.?venv\/bin\//g;

const existing = (paths: string[]): string[] => [...new Set(paths)].filter((path) => existsSync(path));
const searchPath = (...paths: (string | undefined)[]): string | undefined =>
  paths.filter(Boolean).join(delimiter) || undefined;

/** `env` with the checkout's installed programs and packages in reach, or nothing if the checkout has none. */
export function withCheckoutPackages({ repository: { dir, root } }: Lab, env: Environment): Environment | undefined {
  const modules = existing([dir, root].map((folder) => join(folder, "node_modules")));
  const active = (variables().PATH ?? "").split(delimiter).filter((path) => isInside(root, path));
  const installed = [...VENVS.map((venv) => join(dir, venv, "bin")), ...modules.map((path) => join(path, ".bin"))];
  const programs = existing([...installed, ...active.filter((path) => existsSync(join(path, "..", "pyvenv.cfg")))]);
  if (modules.length === 0 && programs.length === 0) return undefined;
  return { ...env, PATH: searchPath(...programs, env.PATH), NODE_PATH: searchPath(env.NODE_PATH, ...modules) };
}

/** Turns `.venv/bin/pytest` into `pytest`, which is then found on the PATH. */
export const withoutVenv = (command: string): string => command.replace(LEADING_VENV, "$1");
