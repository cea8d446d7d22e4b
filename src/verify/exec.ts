import { join } from "node:path";
import { relative } from "node:path/posix";
import { oneLine } from "../base/text.ts";
import { writeText } from "../base/write.ts";
import { exec } from "../sandbox/current.ts";
import type { Exec } from "../sandbox/sandbox.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { mask } from "./secrets.ts";
import type { Scope } from "./stage.ts";

/** A line break in a file's name would pass for a second file, so such a name is quoted. */
const asLine = (path: string): string => `${/\p{Cc}/u.test(path) ? JSON.stringify(path) : path}\n`;

/** Runs commands with the variables that tell them about the change, and masks the secrets in their output. */
export function execFor(workspace: Workspace, title: string, { since, paths }: Scope): Exec {
  const { repository } = workspace;
  const file = join(repository.gitDir, "loopcraft", "changed-files");
  const variables = { LOOPCRAFT_BASE: since, LOOPCRAFT_STEP: oneLine(title, 1000), LOOPCRAFT_FILES: file };
  return (command, options) => {
    const fromProject = paths.map((path) => relative(`/${repository.prefix}`, `/${path}`));
    writeText(file, fromProject.map(asLine).join(""), { flush: false });
    const env = { ...options.env, ...variables };
    return exec(command, { ...options, env, mask: (output) => mask(output, workspace) });
  };
}
