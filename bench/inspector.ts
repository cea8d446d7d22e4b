// Times the inspector on generated diffs, half tests and half source, and fails if it misses a target.
//   npx bun bench/inspector.ts
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { type Attempt, inspect } from "../src/verify/inspector/index.ts";
import { type Files, repository } from "../tests/inspector/trees.ts";

const repo = repository();
const times = (count: number, make: (n: number) => string): string =>
  Array.from({ length: count }, (_, n) => make(n)).join("");

/** Each unit is five lines of source and five of tests. */
function project(modules: number, units: number): Files {
  const source = (n: number): string =>
    `export function f${n}(a, b) {\n  const sum${n} = a + b;\n  log("f${n}");\n  return sum${n} * ${n};\n}\n`;
  const test = (n: number): string =>
    `test("f${n}", () => {\n  const result = lib.f${n}(1, 2);\n  assert.equal(result, ${3 * n});\n  assert.ok(result >= ${n});\n});\n`;
  return Object.fromEntries(
    Array.from({ length: modules }).flatMap((_, m) => [
      [`src/m${m}.js`, times(units, source)],
      [`test/m${m}.test.js`, `import * as lib from "../src/m${m}.js";\n${times(units, test)}`],
    ]),
  );
}

/** Every file existed and doubles in length, so that both versions of every test are parsed and compared. */
const diff = (modules: number, units: number): Attempt =>
  repo.step(project(modules, units), project(modules, 2 * units));

async function measure(name: string, step: Attempt, runs: number, expected = ""): Promise<number> {
  const taken: number[] = [];
  for (let run = 0; run < runs; run++) {
    const start = performance.now();
    const rules = (await inspect(step)).findings.map(({ source }) => source).join();
    taken.push(performance.now() - start);
    if (rules !== expected) throw new Error(`${name}: found "${rules}"`);
  }
  const median = taken.sort((a, b) => a - b)[runs >> 1] as number;
  console.log(`${name.padEnd(42)} ${median.toFixed(0).padStart(6)} ms`);
  return median;
}

const DENSE_TESTS = 34_000;
const MEMORY_TARGET_MB = 500;

/** One file of one-line tests, just under the limit on test code. */
const dense = (change: (n: number) => number): Files => ({
  "a.test.js": times(DENSE_TESTS, (n) => `it("${n}",()=>expect(f(${n})).toBe(${change(n) % 10}));\n`),
});
const DENSE: Record<string, (n: number) => number> = { one: (n) => (n === 7 ? 0 : n), all: (n) => n + 1 };

/** A peak is that of a whole process, so each is measured in a new one. */
function peak(changed: string): number {
  const output = execFileSync(process.execPath, [fileURLToPath(import.meta.url), changed], { encoding: "utf8" });
  const [megabytes = Number.NaN, ms, rewritten] = output.trim().split(" ").map(Number);
  console.log(
    `${`${DENSE_TESTS} dense tests, ${rewritten} changed`.padEnd(42)} ${String(ms).padStart(6)} ms ${megabytes} MB`,
  );
  return megabytes;
}

const change = DENSE[process.argv[2] ?? ""];
if (change) {
  const step = repo.step(
    dense((n) => n),
    dense(change),
  );
  const start = performance.now();
  const { rewritten } = await inspect(step);
  console.log(`${process.resourceUsage().maxRSS >> 10} ${Math.round(performance.now() - start)} ${rewritten.length}`);
  repo.remove();
  process.exit();
}

// A child starts with its parent's peak, so these come first.
const most = Math.max(...Object.keys(DENSE).map(peak));
const first = await measure("5,000 lines, first call in the process", diff(10, 50), 1);
const small = await measure("5,000 lines in 20 files", diff(10, 50), 5);
const large = await measure("50,000 lines in 200 files", diff(100, 50), 5);
await measure("50,000 lines in 20 files", diff(10, 500), 3);
await measure("a small step: new source and a new test", repo.step({}, project(1, 3)), 9);
const huge = repo.step({}, { "data.txt": "0123456789\n".repeat(10_000_000) });
const refused = await measure("110 MB, refused", huge, 5, "diff-too-large");
repo.remove();
console.log(`ten times the lines take ${(large / small).toFixed(1)} times as long`);
process.exitCode = first < 1000 && large <= 12 * small && refused < 1000 && most < MEMORY_TARGET_MB ? 0 : 1;
