import { homedir } from "node:os";
import { join } from "node:path";
import { visit } from "jsonc-parser";
import { readText } from "../../base/files.ts";
import { openCodeConfig, openCodeData } from "../../base/paths.ts";
import { SECRET_NAME, secretVariables } from "../../workspace/env-values.ts";

/** A shorter value is more likely a word, which would be masked everywhere. */
const MIN_LENGTH = 8;

function valuesIn(json = ""): string[] {
  const found: string[] = [];
  visit(json, {
    onLiteralValue(value, _offset, _length, _line, _column, path): void {
      const [group] = path();
      if (typeof value === "string" && group !== "keybinds" && SECRET_NAME.test(String(path().at(-1))))
        found.push(value.replace(/^Bearer /, ""));
    },
  });
  return found;
}

/** The keys and passwords that this machine has: in its environment, OpenCode's files and git's store. */
export function secretsOfWorker(): string[] {
  const { env } = process;
  const configs = ["opencode.json", "opencode.jsonc"].map((name) => join(openCodeConfig(), name));
  const files = [join(openCodeData(), "auth.json"), ...configs, env.OPENCODE_CONFIG];
  const logins = [...Object.values(env), readText(join(homedir(), ".git-credentials"))].join("\n");
  return [
    ...secretVariables(MIN_LENGTH),
    ...[...files.map((file) => file && readText(file)), env.OPENCODE_CONFIG_CONTENT].flatMap(valuesIn),
    ...[...logins.matchAll(/:\/\/[^/\s:@]*:([^/\s@]+)@/g)].map(([, password = ""]) => password),
  ].filter((value) => value.length >= MIN_LENGTH);
}
