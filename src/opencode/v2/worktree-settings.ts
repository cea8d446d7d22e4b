import { existsSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { parse } from "jsonc-parser";
import { readText } from "../../base/files.ts";
import { isRecord } from "../../base/schema.ts";
import { writeText } from "../../base/write.ts";
import { findRepository } from "../../git/repository.ts";
import { backgroundOf } from "../../workspace/background.ts";
import { projectConfigs } from "../config-files.ts";
import { unattendedEntry } from "../inline-config.ts";

type Settings = Record<string, unknown>;

function merged(earlier: unknown, later: unknown): unknown {
  if (Array.isArray(earlier) && Array.isArray(later)) return [...earlier, ...later];
  if (!isRecord(earlier) || !isRecord(later)) return later;
  const changed = Object.entries(later).map(([key, value]) => [key, merged(earlier[key], value)]);
  return { ...earlier, ...Object.fromEntries(changed) };
}

/** A `{file:…}` path is relative to its config. The copy is in another folder, so make each path absolute. */
function readSettings(file: string): Settings {
  const absolute = (path: string): string => resolve(dirname(file), path.replace(/^~(?=\/)/, homedir()));
  const text = (readText(file) ?? "").replace(/\{file:([^}]+)\}/g, (_, path: string) => `{file:${absolute(path)}}`);
  const { plugin: _old, plugins: _new, ...settings } = parse(text, [], { allowTrailingComma: true }) ?? {};
  return settings;
}

function linkAgents(checkout: string, folder: string): void {
  for (const name of ["agent", "agents"]) {
    const link = join(folder, name);
    const agents = join(checkout, ".opencode", name);
    // A link leads nowhere if the agents were removed, or the checkout was moved.
    if (existsSync(link)) continue;
    rmSync(link, { force: true });
    if (existsSync(agents)) symlinkSync(agents, link);
  }
}

/**
 * Gives a background loop's worktree the plugin, and the checkout's settings even if they are uncommitted. OpenCode 2
 * also reads config from the folders above a project. So the settings go into the parent folder of the worktrees, where
 * git does not see them. Does nothing if `dir` is not such a worktree.
 */
export async function bringSettings(dir: string, options: Settings): Promise<void> {
  const checkout = backgroundOf(dir)?.checkout;
  const worktree = checkout && (await findRepository(dir));
  if (!checkout || !worktree) return;
  const folder = join(dirname(worktree.root), ".opencode");
  const file = join(folder, "opencode.json");
  const settings = projectConfigs(checkout).map(readSettings).reduce(merged, {});
  const text = JSON.stringify(merged(settings, { plugin: [[unattendedEntry(), options]] }), null, 2);
  mkdirSync(folder, { recursive: true });
  linkAgents(checkout, folder);
  // The settings may hold a provider's key. OpenCode reloads a folder whose config was written.
  if (readText(file) !== text) writeText(file, text, { mode: 0o600 });
}
