// Loaded into every Node process of a check. In a known runner it adds a reporter to the arguments, which
// `npm test -- flags` cannot do for a chained script, and then hides itself from whatever the tests start.
const { mkdirSync, realpathSync, writeFileSync } = require("node:fs");
const { join, relative, resolve } = require("node:path");
const { pathToFileURL } = require("node:url");
const { isWanted, only, reportFile, write } = require("./report.cjs");

const args = process.argv.slice(2);
const given = (pattern) => args.some((arg) => pattern.test(arg));

function script() {
  try {
    return realpathSync(process.argv[1]);
  } catch {
    return "";
  }
}

function hide() {
  process.env.NODE_OPTIONS = process.env.NODE_OPTIONS.replace(process.env.LOOPCRAFT_NODE_OPTIONS, "").trim();
}

function append(flags) {
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...flags);
}

/** Takes out a flag that stops the run at a failure, and its number. An old failure would hide every later test. */
function dropBail() {
  const at = process.argv.findIndex((arg) => /^(-b|--bail(=.*)?)$/.test(arg));
  if (at > 0) process.argv.splice(at, /^\d+$/.test(process.argv[at + 1]) ? 2 : 1);
}

function attach(runner, flags) {
  hide();
  if (given(/^(--version|--help|--listTests|--showConfig|--clearCache|list|bench)$/)) return;
  process.env.LOOPCRAFT_REPORT = reportFile(runner);
  process.env.LOOPCRAFT_RUNNER = script();
  write(process.env.LOOPCRAFT_REPORT, { unfinished: runner });
  dropBail();
  append([runner === "Mocha" ? "--no-bail" : "--bail=0", ...flags]);
}

// `node --test` counts a file whose process exits with 0 as one passing test, whatever it had left to run.
function watchExit() {
  hide();
  let drained = process.execArgv.includes("--test-force-exit");
  process.on("beforeExit", () => {
    drained = true;
  });
  process.on("exit", (code) => {
    const hasTests = process.moduleLoadList.includes("NativeModule test");
    if (code === 0 && hasTests && !drained) write(reportFile("exit"), { unfinished: process.argv[1] });
  });
}

// `node --test` has no filter for files, but starts a process for each.
function leaveIfUnwanted() {
  if (only && script() && !only.includes(resolve(script()))) process.exit(0);
}

/** The flags that narrow a run. One runner of a chain may be left with no file. */
function narrowing(flags) {
  return only ? [...flags, ...(given(/^--pass-?with-?no-?tests/i) ? [] : ["--passWithNoTests"])] : [];
}

/** Vitest has Vite load a reporter that is not in a node_modules, and Vite may refuse a file outside the project. */
function vitestReporter() {
  const folder = join(process.env.LOOPCRAFT_REPORTS, "node_modules");
  const file = join(folder, `reporter-${process.pid}.mjs`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(file, `export { default } from ${JSON.stringify(pathToFileURL(join(__dirname, "vitest.mjs")))};`);
  return file;
}

/** Prettier does not read git's `info/exclude`, so it would fail on files that nobody commits or may change. */
function withoutOwnFiles() {
  const own = ["loop-state.json*", "loop-plan.md*", "loopcraft/**"].map((name) => `**/.opencode/${name}`);
  const { LOOPCRAFT_PRIVATE: notes } = process.env;
  return [...own, ...(notes ? [relative(process.cwd(), notes)] : [])].map((pattern) => `!${pattern}`);
}

function recognise(path) {
  if (/\/vitest\/vitest\.mjs$/.test(path)) {
    const usual = given(/^--reporter/) ? [] : ["--reporter=default"];
    attach("Vitest", [...usual, `--reporter=${vitestReporter()}`, ...narrowing(only)]);
  } else if (/\/jest(-cli)?\/bin\/jest\.js$/.test(path) && !given(/^--testResultsProcessor/)) {
    const filter = given(/^--filter/) ? [] : narrowing([`--filter=${join(__dirname, "jest-filter.cjs")}`]);
    attach("Jest", [`--testResultsProcessor=${join(__dirname, "jest.cjs")}`, ...filter]);
  } else if (/\/mocha\/bin\/_?mocha(\.c?js)?$/.test(path)) {
    attach("Mocha", [`--reporter=${join(__dirname, "mocha.cjs")}`]);
  } else if (/\/turbo\/bin\/turbo$/.test(path) && /^(run|test|lint|build|check|type)/.test(args[0])) {
    if (!given(/^--continue/)) append(["--continue"]);
  } else if (/\/biome\/bin\/biome$/.test(path) && given(/^(check|lint|ci)$/) && !given(/^--max-diagnostics/)) {
    // By default Biome shows twenty errors, and a new error could hide behind the old ones.
    append(["--max-diagnostics=none"]);
  } else if (/\/prettier\/(bin\/prettier\.cjs|bin-prettier\.js)$/.test(path)) {
    // With no file pattern Prettier reads its standard input. Adding a pattern would stop it from doing so.
    if (given(/^(--check|--list-different|--write|-[clw])$/) && !given(/^--stdin/)) append(withoutOwnFiles());
  }
}

if (isWanted && require("node:worker_threads").isMainThread) {
  if (process.env.NODE_TEST_CONTEXT) {
    leaveIfUnwanted();
    watchExit();
  } else recognise(script());
}
