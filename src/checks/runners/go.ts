import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { grouped } from "../../base/grouped.ts";
import { orNothing } from "../../base/problem.ts";
import { endedEarly, hasFailed, OUTSIDE, type Reading } from "../result.ts";
import type { Runner, Traces } from "./runner.ts";

const Event = z.object({
  Action: z.string(),
  Package: z.string().optional(),
  Test: z.string().default(""),
  Output: z.string().default(""),
  ImportPath: z.string().optional(),
  FailedBuild: z.string().optional(),
});
type Event = z.infer<typeof Event>;
type Test = Reading["tests"][number];

const STATUS: Record<string, Test["status"]> = { pass: "passed", fail: "failed", skip: "skipped" };
const NOISE = /^\s*(=== [A-Z]+|--- (PASS|SKIP):) /;

function event(line: string): Event | undefined {
  return /^\{"(Time|ImportPath|Action)"/.test(line) ? orNothing(() => Event.parse(JSON.parse(line))) : undefined;
}

/** What `go test` would have printed without `-json`. */
export const goText = (lines: string[]): string =>
  lines
    .map((line) => event(line)?.Output ?? `${line}\n`)
    .filter((line) => !NOISE.test(line))
    .join("");

export const go: Runner = { shim: "go", read };

function read({ lines, dir }: Traces): Reading[] {
  const events = lines.flatMap((line) => event(line) ?? []);
  const builds = grouped(events, (each) => each.ImportPath);
  return [...grouped(events, (each) => each.Package)].map(([path, own]) => {
    const build = builds.get(own.at(-1)?.FailedBuild ?? "") ?? [];
    return readPackage(path, [...build, ...own], dir);
  });
}

function readPackage(path: string, events: Event[], dir: string): Reading {
  const file = folderOf(path, dir);
  const byTest = grouped(events, (each) => each.Test);
  const own = byTest.get("") ?? [];
  const whole = result(OUTSIDE, file, own);
  byTest.delete("");
  // A benchmark has a start event like a test, and no end event.
  const tests = [...byTest]
    .filter(([name]) => !name.startsWith("Benchmark"))
    .map(([name, all]) => result(name, file, all));
  if (whole.status === "skipped") return { tests: [{ ...whole, status: "passed" }] };
  // After `syscall.Exit(0)` the package has no result, and its "ok" is credited to the test that was running.
  if (!own.some(({ Action }) => STATUS[Action])) return { tests: tests.slice(0, -1), incomplete: endedEarly(path) };
  if (whole.status === "failed") {
    if (!tests.some(hasFailed)) return { tests: [...tests, whole] };
    const crashed = !own.some(({ Output }) => Output === "FAIL\n");
    return { tests: crashed ? [...tests, { ...whole, message: "The rest of the package was not run." }] : tests };
  }
  const finished = own.some(({ Output }) => /^PASS$|\[no test/m.test(Output)) || mayRunNothing(join(dir, file));
  return finished ? { tests } : { tests, incomplete: endedEarly(path) };
}

/** A test that began and never ended was cut off by a crash or an exit, so it has failed. */
function result(name: string, file: string, events: Event[]): Test {
  const ends = events.flatMap(({ Action }) => STATUS[Action] ?? []);
  const status = ends.includes("failed") ? "failed" : (ends.at(-1) ?? "failed");
  const printed = events.map(({ Output }) => (NOISE.test(Output) ? "" : Output)).join("");
  return { name, file, status, message: ends.length > 0 ? printed : `The process ended during this test.\n${printed}` };
}

/** The package's folder: the longest tail of its import path that exists in the project. */
function folderOf(path: string, dir: string): string {
  const isThere = (name: string): boolean => Boolean(statSync(join(dir, name), { throwIfNoEntry: false }));
  const module = isThere("go.mod") && /^module\s+"?([^\s"]+)/m.exec(readFileSync(join(dir, "go.mod"), "utf8"))?.[1];
  if (module && `${path}/`.startsWith(`${module}/`)) return path.slice(module.length + 1) || ".";
  const parts = path.split("/");
  return parts.map((_, index) => parts.slice(index).join("/")).find(isThere) ?? ".";
}

/** A complete run ends with PASS, unless a TestMain chooses to run nothing, or `-cover` meets a package with no tests. */
function mayRunNothing(folder: string): boolean {
  const files = readdirSync(folder).filter((name) => name.endsWith("_test.go"));
  return (
    files.length === 0 || files.some((name) => readFileSync(join(folder, name), "utf8").includes("func TestMain("))
  );
}
