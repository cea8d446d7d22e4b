import { existsSync } from "node:fs";
import { join } from "node:path";
import type { z } from "zod";
import { nearest } from "../../base/problem.ts";
import { type Locate, parseTyped } from "../../base/schema.ts";
import { readYaml } from "../../chart/frontmatter.ts";
import { located, readFile } from "./definition.ts";
import { labelOf } from "./paths.ts";
import { ROLE_KEYS, RoleSource } from "./schema.ts";

/** The function settings in an agent's `role.yaml`. A broken file gives empty settings and an `error`. */
export interface Role extends z.output<typeof RoleSource> {
  at: Locate;
  warnings: string[];
  error?: string;
}

const NO_ROLE: Role = { ...RoleSource.parse({}), at: () => "", warnings: [] };

/** The file has many keys that LoopCraft does not read, so warn only of a key that resembles a known key. */
const misspelt = (data: object, at: Locate): string[] =>
  Object.keys(data).flatMap((key) => {
    const near = nearest(key, Object.keys(ROLE_KEYS));
    return near && near !== key.toLowerCase() ? [`${at([key])}: unknown key "${key}". Did you mean "${near}"?`] : [];
  });

export function readRoleFile(path: string, label: string): Role {
  try {
    const { data, at } = readYaml(label, readFile(path, label));
    return { ...parseTyped(RoleSource, data, at), at, warnings: misspelt(Object(data), at) };
  } catch (error) {
    return { ...NO_ROLE, error: located(label, error) };
  }
}

export function readRole(dir: string, folder: string | undefined): Role {
  if (!folder) return NO_ROLE;
  const error = `${folder}:1: this folder does not exist. Create it, or correct "roles" in the config.`;
  if (!existsSync(folder)) return { ...NO_ROLE, error };
  const path = ["role.yaml", "role.yml"].map((name) => join(folder, name)).find(existsSync);
  return path ? readRoleFile(path, labelOf(dir, path)) : NO_ROLE;
}
