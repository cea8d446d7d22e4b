import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import picomatch from "picomatch";
import { LANGUAGES } from "../languages/index.ts";
import type { Language } from "../languages/language.ts";
import { RUNNERS } from "./runners/index.ts";

const SETUPS = [...LANGUAGES, ...RUNNERS].flatMap(({ setup }) => setup ?? []);

/** A file that says what is installed, or how. */
export const isManifest: (path: string) => boolean = picomatch(
  SETUPS.flatMap(({ manifests }) => manifests).map((name) => `**/${name}`),
  { dot: true },
);

/** The command that installs what the project's lockfiles list. It is to be run in `dir`. */
export function findSetup(dir: string): string | undefined {
  return SETUPS.flatMap((setup) => nearestInstall(setup, resolve(dir), []) ?? []).join(" && ") || undefined;
}

/** A workspace keeps its lockfile above its packages. */
function nearestInstall(setup: Language["setup"], dir: string, up: string[]): string | undefined {
  const install = setup.install?.(dir);
  if (install) return up.length > 0 ? `(cd ${up.join("/")} && ${install})` : install;
  return existsSync(join(dir, ".git")) || dirname(dir) === dir
    ? undefined
    : nearestInstall(setup, dirname(dir), [...up, ".."]);
}
