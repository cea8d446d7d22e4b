import { dirname, join, resolve } from "node:path";
import { openCodeConfig } from "../base/paths.ts";

const upFrom = (dir: string): string[] => (dirname(dir) === dir ? [dir] : [...upFrom(dirname(dir)), dir]);

const configsIn = (folder: string): string[] => [join(folder, "opencode.json"), join(folder, "opencode.jsonc")];

/** Where OpenCode looks for a project's config. A later file wins. */
export const projectConfigs = (dir: string): string[] => [
  ...upFrom(dir).flatMap(configsIn),
  ...upFrom(dir).flatMap((folder) => configsIn(join(folder, ".opencode"))),
];

/** Whether OpenCode reads its list of plugins from this file. Some file systems ignore letter case. */
export const isOpenCodeConfig = (dir: string, file: string): boolean =>
  [...configsIn(openCodeConfig()), ...projectConfigs(dir)].some(
    (config) => config.toLowerCase() === resolve(dir, file).toLowerCase(),
  );
