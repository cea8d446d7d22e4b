import { join } from "node:path";
import { relative } from "node:path/posix";
import type { Exec } from "../base/shell.ts";
import { oneLine } from "../base/text.ts";
import { writeText } from "../base/write.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Scope } from "./stage.ts";

/** A line break in a file's name would pass for a second file, so such a name is quoted. */
const asLine = (path: string): string => `${/\p{Cc}/u.test(path) ? JSON.stringify(path) : path}\n`;

/** Runs commands with the variables that tell them about the change. */
export function execFor({ repository, exec }: Workspace, title: string, { since, paths }: Scope): Exec {
  const file = join(repository.gitDir, "loopcraft", "changed-files");
  const variables = { LOOPCRAFT_BASE: since, LOOPCRAFT_STEP: oneLine(title, 1000), LOOPCRAFT_FILES: file };
  return (command, options) => {
    const fromProject = paths.map((path) => relative(`/${repository.prefix}`, `/${path}`));
    writeText(file, fromProject.map(asLine).join(""), { flush: false });
    return exec(command, { ...options, env: { ...options.env, ...variables } });
  };
}
