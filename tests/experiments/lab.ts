import { execFileSync } from "node:child_process";
import { onTestFinished, vi } from "vitest";
import { runShell } from "../../src/base/shell.ts";
import { findChecks, toCheck } from "../../src/checks/find.ts";
import { findRepository, type Repository } from "../../src/git/repository.ts";
import type { Lab, TestRef } from "../../src/verify/experiments/index.ts";
import { Copy } from "../../src/workspace/copy.ts";
import { type Files, project, write } from "../checks/projects.ts";

export interface Bench {
  lab: Lab;
  /** The top of the checkout. */
  root: string;
  base: string;
  /** Writes the files into the checkout, and gives its tree. */
  change: (files: Files) => string;
  abort: () => void;
}

interface Options {
  check?: string;
  setup?: string;
  setupMs?: number;
  folder?: string;
}

export const git = (cwd: string, ...args: string[]): string =>
  execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], { cwd, stdio: "pipe" })
    .toString()
    .trim();

/** A repository with these files, and a data home of its own. */
export async function bench(
  files: Files,
  { check, setup, setupMs = 60_000, folder = "" }: Options = {},
): Promise<Bench> {
  const root = project(files);
  vi.stubEnv("XDG_DATA_HOME", project());
  onTestFinished(() => void vi.unstubAllEnvs());
  git(root, "init");
  const change = (changed: Files): string => {
    write(root, changed);
    git(root, "add", "-A");
    return git(root, "write-tree");
  };
  const base = change({});
  const repository = (await findRepository(`${root}/${folder}`)) as Repository;
  const controller = new AbortController();
  const lab: Lab = {
    repository,
    copy: new Copy({ exec: runShell, repository, id: "loop", setup, timeoutMs: setupMs }),
    exec: runShell,
    checks: check ? [toCheck("test", check)] : await findChecks(repository.dir),
    timeoutMs: () => 60_000,
    signal: controller.signal,
  };
  return { lab, root, base, change, abort: () => controller.abort() };
}

export const ref = (file: string, name: string): TestRef => ({ file, name, title: name });

export const code = (name: string, body: string): string => `export function ${name}(a, b) {\n  ${body};\n}\n`;

/** A node:test file with one test of the function `name`. */
export const testOf = (name: string, body: string): string => `import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { ${name} } from "../src/${name}.mjs";

test("${name}", () => {
  ${body};
});
`;

export const ADD: Files = {
  "src/add.mjs": code("add", "return a + b"),
  "test/add.test.mjs": testOf("add", "assert.equal(add(6, 3), 9)"),
};
export const NODE: Options = { check: "node --test" };

export function isAlive(pid: number): boolean {
  try {
    return !execFileSync("ps", ["-o", "stat=", "-p", `${pid}`], { encoding: "utf8" }).includes("Z");
  } catch {
    return false;
  }
}
