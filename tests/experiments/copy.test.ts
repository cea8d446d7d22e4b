import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { runShell } from "../../src/base/shell.ts";
import { findSetup } from "../../src/checks/setup.ts";
import type { Lab } from "../../src/verify/experiments/index.ts";
import { Copy } from "../../src/workspace/copy.ts";
import { project, write } from "../checks/projects.ts";
import { bench, git, isAlive } from "./lab.ts";

const listing = ({ copy, signal }: Lab, tree: string): Promise<string[]> =>
  copy.use(tree, async (dir) => readdirSync(dir).filter((name) => name !== ".git"), signal);

it("finds the install that a lockfile calls for, above the project too, and not above the repository", () => {
  const dir = project({ "pnpm-lock.yaml": "", "a/b/uv.lock": "", "other/.git": "" });
  expect(findSetup(join(dir, "a/b"))).toMatch(/^\(cd \.\.\/\.\. && pnpm install .*\) && uv sync/);
  expect(findSetup(join(dir, "other"))).toBeUndefined();
});

it("holds the tree and the install, undoes all else, and installs again only for other manifests", async () => {
  const log = join(project(), "log");
  const files = { a: "1", ".gitignore": ".env\n", ".env": "KEY=1", "requirements.txt": "" };
  const { lab, root, base, change } = await bench(files, {
    setup: `echo >> ${log}; mkdir 'got [1]'; touch 'got [1]/x'`,
  });
  const index = readFileSync(join(root, ".git/index"));
  await lab.copy.use(base, async (dir) => write(dir, { a: "2", "left/over": "", ".git/index.lock": "" }), lab.signal);
  expect(await listing(lab, base)).toEqual([".gitignore", "a", "got [1]", "requirements.txt"]);
  expect([git(lab.copy.dir, "show", "HEAD:a"), readFileSync(join(lab.copy.dir, "a"), "utf8")]).toEqual(["1", "1"]);
  expect(readFileSync(join(root, ".git/index"))).toEqual(index);
  await listing(lab, change({ b: "" }));
  expect(readFileSync(log, "utf8")).toBe("\n");
  await listing(lab, change({ "requirements.txt": "more" }));
  expect(readFileSync(log, "utf8")).toBe("\n\n");
  await lab.copy.remove();
  expect(existsSync(lab.copy.root)).toBe(false);
});

it("repairs a damaged copy, and leaves a repository around the data home alone", async () => {
  const { lab, base } = await bench({ a: "1" });
  const home = process.env.XDG_DATA_HOME ?? "";
  git(home, "init");
  write(home, { notes: "mine" });
  await listing(lab, base);
  write(lab.copy.root, { ".git/index": "broken" });
  expect(await listing(lab, base)).toEqual(["a"]);
  rmSync(join(lab.copy.root, ".git/HEAD"));
  expect(await listing(lab, base)).toEqual(["a"]);
  expect(existsSync(join(home, "notes"))).toBe(true);
});

it("tries a setup that hung again only after a restart", async () => {
  const log = join(project(), "log");
  const setup = `echo $$ >> ${log}; sleep 60`;
  const { lab, base } = await bench({ a: "" }, { setup, setupMs: 300 });
  await expect(listing(lab, base)).rejects.toThrow("did not end in time");
  await expect(listing(lab, base)).rejects.toThrow("did not end in time");
  const copy = new Copy({ exec: runShell, repository: lab.repository, id: "loop", setup, timeoutMs: 300 });
  await expect(listing({ ...lab, copy }, base)).rejects.toThrow("did not end in time");
  expect(readFileSync(log, "utf8").trim().split("\n").map(Number).map(isAlive)).toEqual([false, false]);
});

it("starts an install over that was cut short", async () => {
  const mark = join(project(), "mark");
  const setup = `if [ -e ${mark} ]; then touch whole; else touch half ${mark}; sleep 60; fi`;
  const { lab, base, abort } = await bench({ a: "" }, { setup });
  const cut = listing(lab, base);
  await vi.waitUntil(() => existsSync(mark), 30_000);
  abort();
  await expect(cut).rejects.toThrow(/abort/);
  expect(await listing({ ...lab, signal: new AbortController().signal }, base)).toEqual(["a", "whole"]);
});

it("fills a submodule, and leaves a nested repository empty", async () => {
  const { lab, root, change } = await bench({ ".gitmodules": '[submodule "sub"]\n\tpath = sub\n' });
  for (const name of ["sub", "nested"]) {
    write(root, { [`${name}/file`]: "" });
    for (const args of [["init"], ["add", "."], ["commit", "-m", "First"]]) git(join(root, name), ...args);
  }
  await listing(lab, change({}));
  expect(["sub/file", "nested/file"].map((path) => existsSync(join(lab.copy.root, path)))).toEqual([true, false]);
});

it("refuses a data home inside the checkout", async () => {
  const { lab, root, base } = await bench({ a: "" });
  vi.stubEnv("XDG_DATA_HOME", join(root, "data"));
  const copy = new Copy({ exec: runShell, repository: lab.repository, id: "loop", timeoutMs: 1000 });
  await expect(listing({ ...lab, copy }, base)).rejects.toThrow("inside the repository");
  expect(existsSync(join(root, "data"))).toBe(false);
});
