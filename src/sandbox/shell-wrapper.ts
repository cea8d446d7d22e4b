import { existsSync } from "node:fs";
import { basename } from "node:path";
import { sha256 } from "../base/hash.ts";
import { dataHome } from "../base/paths.ts";
import { findBash, quoted } from "../base/shell.ts";
import { writeText } from "../base/write.ts";

/** The variable from which the wrapper takes the sandbox's prefix. Without it, the wrapper is the plain shell. */
export const CONFINE = "LOOPCRAFT_CONFINE";

/**
 * A script for OpenCode to run in place of `shell`. The command stays as it is, so the user's permission rules still
 * see it. The script has the shell's name, because OpenCode chooses the arguments by that.
 */
export function wrapperOf(shell: string): string {
  const script = `#!${findBash() ?? "/bin/sh"}
prefix=$${CONFINE}
unset ${CONFINE}
set -- ${quoted(shell)} "$@"
eval "exec $prefix" '"$@"'
`;
  const file = dataHome("sandbox", sha256(script, 16), basename(shell));
  if (!existsSync(file)) writeText(file, script, { mode: 0o755 });
  return file;
}
