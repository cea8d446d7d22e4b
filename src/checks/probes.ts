import { variables } from "../base/variables.ts";
import { onPath } from "./find.ts";
import { RUNNERS } from "./runners/index.ts";
import { type Environment, type Probing, probePath } from "./runners/runner.ts";

export type { Environment };

/** More files than this might not fit in an environment variable. */
const MOST_FILES = 200;

/** The environment that makes every runner report its tests, however deep in a script it starts. */
export function probeEnvironment(probing: Probing): Environment {
  const { dir, reports, only: files = [] } = probing;
  const env = { ...variables(), ...probing.env };
  // The probes read the files from a variable, one a line, so that no file name becomes part of a command.
  const only = files.length > 0 && files.length <= MOST_FILES && !files.join().includes("\n") ? files : undefined;
  const shims = RUNNERS.flatMap(({ shim }) => (shim && onPath(shim, dir, env.PATH) ? probePath(shim) : []));
  // Each runner adds to what the earlier ones have set, since two may use the same variable.
  for (const runner of RUNNERS) Object.assign(env, runner.variables?.({ ...probing, only }, env));
  return {
    ...env,
    CI: "true",
    LOOPCRAFT_REPORTS: reports,
    LOOPCRAFT_JUNIT: `${reports}/junit.xml`,
    LOOPCRAFT_ONLY: only?.join("\n"),
    ...(shims.length > 0 && { PATH: [...shims, env.PATH].join(":") }),
  };
}
