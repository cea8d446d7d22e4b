const { createRequire } = require("node:module");
const { describe, only, outside, write } = require("./report.cjs");

const mocha = createRequire(process.env.LOOPCRAFT_RUNNER)("mocha");
const { Base, Spec } = (mocha.default ?? mocha).reporters;

function result(test, status, error) {
  const diff = error && Base.showDiff(error) ? Base.generateDiff(error.actual, error.expected) : "";
  const message = error && `${describe(error)}\n${diff}`;
  if (test.type !== "test") return outside(test.file, test.parent?.titlePath() ?? [], message);
  return { file: test.file, name: test.titlePath().join(" > "), status, message };
}

/** Files given to Mocha add to those of its config, so all are loaded and the other files' tests are dropped. */
function narrow(root) {
  root.suites = root.suites.filter(({ file }) => only.includes(file));
  root.tests = root.tests.filter(({ file }) => only.includes(file));
}

module.exports = class Reporter extends Spec {
  constructor(runner, options) {
    super(runner, options);
    if (only && runner.suite) narrow(runner.suite);
    const file = process.env.LOOPCRAFT_REPORT;
    const tests = [];
    runner.on("pass", (test) => tests.push(result(test, "passed")));
    runner.on("pending", (test) => tests.push(result(test, "skipped")));
    runner.on("fail", (test, error) => tests.push(result(test, "failed", error)));
    runner.on("end", () => write(file, { tests }));
  }
};
