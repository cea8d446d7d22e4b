import { hasFailed, OUTSIDE, type Reading } from "../result.ts";
import { probePath, type Runner, type Traces } from "./runner.ts";

// Python's own runner, which Django uses too. It names the tests that pass only when it is verbose.

const RAN = /^Ran \d+ tests? in [\d.]+s$/m;

export const unittest: Runner = {
  variables: ({ wasStopped }, env) =>
    wasStopped ? { PYTHONPATH: [probePath("unittest"), env.PYTHONPATH].filter(Boolean).join(":") } : {},
  read,
  // Its output does not say whether `--failfast` has stopped it. If it has, the first failure is the last test.
  mayHaveStopped: ({ output, tests = [] }) =>
    RAN.test(output) && tests.length > 0 && tests.findIndex(hasFailed) === tests.length - 1,
};

const STARTED = /\b(test\w*) \(([\w.]+)\)(?=$| \.\.\. )/gm;
const FAILED = /^(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\S+) \(([\w.]+)\)/;

/** Since Python 3.11 the path in brackets ends in the method's name. */
function nameOf(method: string, path: string): string {
  if (path.includes("_FailedTest")) return `${method} ${OUTSIDE}`;
  const owner = path.endsWith(`.${method}`) ? path.slice(0, -method.length - 1) : path;
  return `${owner.replace(/\.(?=\w+$)/, "::")}::${/^(setUp|tearDown)/.test(method) ? OUTSIDE : method}`;
}

function readRun(text: string): Reading[] {
  const [progress = "", ...sections] = text.split(/^={70}\n/m);
  const tests = new Map<string, Reading["tests"][number]>();
  const starts = [...progress.matchAll(STARTED)];
  for (const [at, { 1: method = "", 2: path = "", index }] of starts.entries()) {
    const isSkipped = / \.\.\. (skipped|expected failure)/.test(progress.slice(index, starts[at + 1]?.index));
    const name = nameOf(method, path);
    if (!tests.has(name)) tests.set(name, { name, status: isSkipped ? "skipped" : "passed" });
  }
  for (const section of sections) {
    const [, method, path = ""] = FAILED.exec(section) ?? [];
    const name = method && nameOf(method, path);
    if (name) tests.set(name, { name, status: "failed", message: section.split(/^-{70}$/m)[1] });
  }
  return /\.\.\. (ok|FAIL|ERROR|skipped)|^(ok|FAIL|ERROR)$/m.test(progress) ? [{ tests: [...tests.values()] }] : [];
}

function read({ lines }: Traces): Reading[] {
  const runs = lines.join("\n").split(RAN);
  return runs.slice(0, -1).flatMap(readRun);
}
