import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { shipped } from "../base/package.ts";
import { variables } from "../base/variables.ts";
import { onPath } from "./find.ts";

/** More than these might not fit in a variable. */
const MOST_FILES = 200;

const probe = (name: string): string => shipped("src/checks/probes", name);

/**
 * Node wants as many destinations as reporters, and a script may bring a lone reporter of its own. These are tried
 * in turn for as long as Node refuses to start.
 */
export function nodeReporters(): string[] {
  const destination = "--test-reporter-destination=stdout";
  const ours = `--test-reporter=${pathToFileURL(probe("node.mjs"))} ${destination} ${destination}`;
  return [`${ours} --test-reporter=spec`, ours, ""];
}

export const NODE_REFUSES =
  /must match the number of specified '--test-reporter-destination'|--test-reporter\S* is not allowed/;

export type Environment = Record<string, string | undefined>;

interface Probing {
  dir: string;
  reports: string;
  nodeReporter: string;
  env?: Environment;
  only?: string[];
}

/** The environment that makes each runner report into the folder `reports`, however deep in a script it starts. */
export function probeEnvironment({ dir, reports, nodeReporter, env, only }: Probing): Environment {
  const given = narrowed({ ...variables(), ...env }, only);
  const node = `--require ${JSON.stringify(probe("preload.cjs"))} ${nodeReporter}`.trim();
  const shims = ["go", "cargo", "bun"].filter((program) => onPath(program, dir, given.PATH));
  const add = (name: string, flags: string): string => `${given[name] ?? ""} ${flags}`.trim();
  const pytest = `--junitxml=${JSON.stringify(join(reports, "pytest.xml"))} -o junit_family=xunit1`;
  return {
    ...given,
    CI: "true",
    LOOPCRAFT_REPORTS: reports,
    LOOPCRAFT_JUNIT: join(reports, "junit.xml"),
    LOOPCRAFT_NODE_OPTIONS: node,
    NODE_OPTIONS: add("NODE_OPTIONS", node),
    BUN_OPTIONS: add("BUN_OPTIONS", `--reporter=junit --reporter-outfile=${join(reports, "bun.xml")}`),
    PYTEST_ADDOPTS: add("PYTEST_ADDOPTS", `${pytest} --continue-on-collection-errors`),
    // Bytecode is trusted by size and second, so a quick edit could go unseen.
    PYTHONDONTWRITEBYTECODE: "1",
    ...(shims.length > 0 && { PATH: [...shims.map(probe), given.PATH].join(delimiter) }),
  };
}

/** The probes read the files from a variable, one a line, so that no name becomes part of a command. */
function narrowed(env: Environment, only: string[] = []): Environment {
  if (only.length === 0 || only.length > MOST_FILES || only.some((file) => file.includes("\n")))
    return { ...env, LOOPCRAFT_ONLY: undefined };
  const pytest = only.some((file) => file.endsWith(".py")) && {
    PYTHONPATH: [env.PYTHONPATH, probe("pytest")].filter(Boolean).join(delimiter),
    PYTEST_ADDOPTS: `${env.PYTEST_ADDOPTS ?? ""} -p loopcraft_only`,
  };
  return { ...env, ...pytest, LOOPCRAFT_ONLY: only.join("\n") };
}
