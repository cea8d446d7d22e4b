import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Problem } from "../base/problem.ts";
import { manifest, requireVersion, versionIn } from "../base/versions.ts";
import { onPath } from "../checks/find.ts";

/** The OpenCode that this machine has. */
export interface Installed {
  command: string;
  version: string;
  major: 1 | 2;
}

const VERSION_MS = 60_000;

/** Finds `opencode` on the PATH, or else installed beside LoopCraft. Version 2 also installs `opencode2`. */
export function findOpenCode(dir: string): string | undefined {
  if (onPath("opencode", dir)) return "opencode";
  const folders = createRequire(import.meta.url).resolve.paths("opencode-ai") ?? [];
  const commands = ["opencode2", "opencode"].flatMap((name) => folders.map((folder) => join(folder, ".bin", name)));
  return commands.find((command) => existsSync(command));
}

async function askVersion(command: string): Promise<string> {
  const { execa } = await import("execa");
  const options = { stdin: "ignore", timeout: VERSION_MS, reject: false } as const;
  const { failed, stdout, stderr } = await execa(command, ["--version"], options);
  if (failed) throw new Problem(`\`${command} --version\` failed. Try \`opencode\` here.\n${stderr}`.trim());
  return stdout.trim();
}

/** Throws unless there is an OpenCode that LoopCraft runs on. */
export async function installedOpenCode(dir: string): Promise<Installed> {
  const command = findOpenCode(dir);
  if (!command) throw new Problem("opencode is not on the PATH. Install it with `npm install -g @opencode/cli`.");
  const stdout = await askVersion(command);
  requireVersion("OpenCode", stdout, manifest().engines.opencode);
  const version = versionIn(stdout);
  const major = Number.parseInt(version, 10);
  if (major === 1 || major === 2) return { command, version, major };
  // A build from source has no version number. Only version 2 prints its name.
  if (!major) return { command, version: stdout, major: stdout.startsWith("opencode") ? 2 : 1 };
  throw new Problem(
    `This is OpenCode ${version}, and LoopCraft runs on OpenCode 1 and 2. Upgrade LoopCraft, or install OpenCode 2 with \`npm install -g @opencode/cli@2\`.`,
  );
}
