import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../base/files.ts";
import { dataHome } from "../base/paths.ts";
import { orNothing } from "../base/problem.ts";
import type { Variables } from "../base/variables.ts";
import { writeText } from "../base/write.ts";
import { foldersOf } from "./paths.ts";

const TOKEN_LINE = /^[^=\n]*(_authToken|_auth|_password)\s*=.*$/gim;

/** If the user's .npmrc has a token: that file, and a copy without the tokens. npm would lose its settings otherwise. */
export function npmrcWithTokens(env: Variables): { file: string; copy: string } | undefined {
  const file = env.NPM_CONFIG_USERCONFIG || env.npm_config_userconfig || join(foldersOf(env).HOME, ".npmrc");
  const text = orNothing(() => readText(file)) ?? "";
  const rest = text.replace(TOKEN_LINE, "").replace(/(?<=:\/\/)[^/\s@]+:[^/\s@]+@/g, "");
  if (rest === text) return undefined;
  const copy = dataHome("sandbox", `${createHash("sha256").update(rest).digest("hex").slice(0, 16)}.npmrc`);
  if (!existsSync(copy)) writeText(copy, rest, { mode: 0o600 });
  return { file, copy };
}
