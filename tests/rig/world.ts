// Folders for the real git and the real OpenCode, which see nothing of the machine's user.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export type Files = Record<string, string>;

/** A config for a test whose commands signal to it through files beside the project, or in the empty home. */
export const SIGNALS = { sandbox: { write: ["..", "~"] } };

/** Long enough for a busy machine. Set it lower to see a failure sooner. */
const PATIENCE_MS = 1000 * Number(process.env.PATIENCE_SECONDS ?? 120);

/** It looks less often the longer it has waited, since looking takes time from what it waits for. */
export async function until<T>(what: string, check: () => T | Promise<T>, ms = PATIENCE_MS): Promise<NonNullable<T>> {
  const began = Date.now();
  const waited = () => Date.now() - began;
  for (; waited() < ms; await sleep(Math.min(10 + waited() / 10, 150))) {
    const value = await check();
    if (value) return value;
  }
  throw new Error(`not within ${ms / 1000} s: ${what}`);
}

export const onPath = (program: string) =>
  (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, program))
    .find(existsSync);

export function writeAll(dir: string, files: Files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }
}

/** OpenCode installs its plugin package into each config folder, over the network, unless that looks done. */
export function looksInstalled(dir: string) {
  const dependencies = { "@opencode-ai/plugin": "*" };
  mkdirSync(join(dir, "node_modules"), { recursive: true });
  writeAll(dir, {
    "package.json": JSON.stringify({ dependencies }),
    "package-lock.json": JSON.stringify({ packages: { "": { dependencies } } }),
    ".gitignore": "node_modules\npackage.json\npackage-lock.json\nbun.lock\n.gitignore\n",
  });
}

const OFF = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE", "EXTERNAL_SKILLS"];

/** An empty home and a clean environment, under a new temporary `root`. */
export function makeWorld() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "loopcraft-test-")));
  const home = join(root, "home");
  writeAll(home, {
    ".gitconfig": "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n",
    ".npmrc": "update-notifier=false\n",
  });
  looksInstalled(join(home, ".config/opencode"));
  const env: Record<string, string> = {
    PATH: process.env.PATH ?? "",
    HOME: home,
    LANG: "C.UTF-8",
    SHELL: "/bin/bash",
    ...Object.fromEntries(OFF.map((flag) => [`OPENCODE_DISABLE_${flag}`, "1"])),
  };
  return { root, home, env };
}
export type World = ReturnType<typeof makeWorld>;

export function projectAt(dir: string, env: World["env"]) {
  const git = (...args: string[]) =>
    execFileSync("git", args, { cwd: dir, env, encoding: "utf8", stdio: "pipe", maxBuffer: 1e9 }).trim();
  const read = (file: string) => (existsSync(join(dir, file)) ? readFileSync(join(dir, file), "utf8") : undefined);
  return { dir, env, git, read, put: (more: Files) => writeAll(dir, more) };
}
export type Project = ReturnType<typeof projectAt>;

/** A repository with these files committed. It has a parent folder of its own, for what must stay outside it. */
export function makeProject({ root, env }: World, files: Files, name = "project") {
  const project = projectAt(join(mkdtempSync(join(root, "p-")), name), env);
  looksInstalled(join(project.dir, ".opencode"));
  project.put(files);
  project.git("init", "-q");
  project.git("add", "-A");
  project.git("commit", "-qm", "start", "--allow-empty");
  return project;
}
