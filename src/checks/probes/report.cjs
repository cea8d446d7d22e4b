const { existsSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");

const OUTSIDE = "(outside any test)";

/** Task runners pass NODE_OPTIONS on and drop other variables, and a daemon outlives the folder. */
exports.isWanted = existsSync(process.env.LOOPCRAFT_REPORTS ?? "");

/** The test files that matter, or nothing when all do. */
exports.only = process.env.LOOPCRAFT_ONLY?.split("\n");

/** One for each process, so that the runs of a chained script do not overwrite each other. */
exports.reportFile = (runner) => join(process.env.LOOPCRAFT_REPORTS, `${runner}-${process.pid}.json`);

exports.write = (file, report) => writeFileSync(file, JSON.stringify(report));

/** A failure of a file or suite that belongs to none of its tests. */
exports.outside = (file, suites, message) => ({
  file,
  name: [...suites, OUTSIDE].join(" > "),
  status: "failed",
  message,
});

exports.describe = (error) => {
  const message = String(error?.message ?? error);
  const stack = String(error?.stack ?? "");
  return stack.includes(message) ? stack : `${message}\n${stack}`;
};
