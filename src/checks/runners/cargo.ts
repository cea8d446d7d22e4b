import { existsSync } from "node:fs";
import { join } from "node:path";
import { endedEarly, failedToLoad, type Reading } from "../result.ts";
import type { Runner, Traces } from "./runner.ts";

export const cargo: Runner = { shim: "cargo", read };

/** Cargo's JSON is unstable, so this reads its text. */
function read({ lines, dir }: Traces): Reading[] {
  const [build = "", ...targets] = lines.join("\n").split(/^ +(?=Running \S.* \(.*\)$|Doc-tests \S+$)/m);
  if (targets.length === 0 && /^error: could not compile /m.test(build))
    return [failedToLoad(build.slice(build.search(/^error/m)))];
  return targets.flatMap((target) => {
    const title = /^(?:Running )?(.*?)(?: \(.*\))?$/m.exec(target)?.[1] ?? "";
    // Unit tests are in any file of the crate, and a workspace's paths start from their own package.
    const file = existsSync(join(dir, title)) ? title : undefined;
    const [, ...runs] = target.split(/^running \d+ tests?$/m);
    return runs.map((run) => readRun(run, title, file));
  });
}

/** A test's own output can split a result line, so the closing list of failures overrides those lines. */
function readRun(run: string, title: string, file: string | undefined): Reading {
  const [progress = "", ...closing] = run.split(/^failures:$/m);
  const failures = new Set(closing.at(-1)?.match(/(?<=^ {4})\S.*/gm));
  const sections = run.matchAll(/^---- (.+) stdout ----$([\s\S]*?)(?=^---- |^failures:$)/gm);
  const printed = new Map([...sections].map(([, name, text]) => [name, text]));
  const finished = /^test result: /m.test(run);
  const lines = progress.matchAll(/test (\S+|\S+ - .*?\(line \d+\))(?: - [a-z ]+)? \.\.\. (ok|FAILED|ignored)?/g);
  const tests = [...lines].flatMap(([, name = "", word]): Reading["tests"] => {
    const status = word === "FAILED" || failures.has(name) ? "failed" : word === "ignored" ? "skipped" : "passed";
    return word || finished ? [{ file, ...identify(name), status, message: printed.get(name) }] : [];
  });
  return finished ? { tests } : { tests, incomplete: endedEarly(title) };
}

/** A doctest's name contains its file and line. The line is dropped, since any edit above the doctest changes it. */
function identify(name: string): { name: string; file?: string } {
  const [, file, item] = /^(\S+) - (.*?) ?\(line \d+\)$/.exec(name) ?? [];
  return file ? { file, name: `${item} (doctest)`.trim() } : { name };
}
