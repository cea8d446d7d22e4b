import { existsSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../base/files.ts";
import { sha256 } from "../base/hash.ts";
import { shipped } from "../base/package.ts";
import { dataHome } from "../base/paths.ts";
import { orNothing } from "../base/problem.ts";
import type { Variables } from "../base/variables.ts";
import { writeText } from "../base/write.ts";
import { foldersOf } from "./paths.ts";

const TOKEN_LINE = /^[^=\n]*(_authToken|_auth|_password)\s*=.*$/gim;
const PASSWORD_IN_URL = /(?<=:\/\/)[^/\s@]+:[^/\s@]+@/g;

const textOf = (file: string): string => orNothing(() => readText(file)) ?? "";
const withoutTokens = (text: string): string => text.replace(TOKEN_LINE, "").replace(PASSWORD_IN_URL, "");

/** The file that npm reads, and then the usual one, which may be the same. */
function npmrcFiles(env: Variables): [string, string] {
  const usual = join(foldersOf(env).HOME, ".npmrc");
  return [env.NPM_CONFIG_USERCONFIG || env.npm_config_userconfig || usual, usual];
}

export const npmrcFilesWithTokens = (env: Variables): string[] =>
  npmrcFiles(env).filter((file) => withoutTokens(textOf(file)) !== textOf(file));

/** If the user's .npmrc is hidden, npm would lose its settings. These variables give it a copy without the tokens. */
export function variablesForNpmrc(env: Variables, root: string, isHidden: (file: string) => boolean): Variables {
  const [file] = npmrcFiles(env);
  if (!isHidden(file)) return {};
  const text = withoutTokens(textOf(file));
  const copy = dataHome("sandbox", `${sha256(text, 16)}.npmrc`);
  if (!existsSync(copy)) writeText(copy, text, { mode: 0o600 });
  const forYarn = {
    LOOPCRAFT_NPMRC: file,
    NODE_OPTIONS: `${env.NODE_OPTIONS ?? ""} --require ${JSON.stringify(shipped("src/sandbox/yarn.cjs"))}`,
  };
  const usesYarn = existsSync(join(root, "yarn.lock"));
  return { NPM_CONFIG_USERCONFIG: copy, npm_config_userconfig: copy, ...(usesYarn && forYarn) };
}
