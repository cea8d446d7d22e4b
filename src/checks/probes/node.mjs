import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, isWanted, outside, reportFile, write } from "./report.cjs";

function result(passed, data, file, titles, stderr) {
  const error = data.details?.error;
  const status = data.skip || data.todo ? "skipped" : passed ? "passed" : "failed";
  // A file that has no tests, or does not load, is reported as a test with the file's name.
  if (data.nesting === 0 && resolve(data.name) === file) return [{ ...outside(file, [], stderr), status }];
  const inherited = error?.failureType === "subtestsFailed";
  const message = error && describe(error.cause ?? error);
  if (data.details?.type === "suite") return status === "failed" && !inherited ? [outside(file, titles, message)] : [];
  return [{ file, name: titles.join(" > "), status, message }];
}

export default async function* report(events) {
  const tests = [];
  const titles = [];
  const stderr = new Map();
  if (isWanted) write(reportFile("node"), { unfinished: "node:test" });
  for await (const { type, data } of events) {
    const file = data.file && (data.file.startsWith("file:") ? fileURLToPath(data.file) : resolve(data.file));
    if (type === "test:start") titles.splice(data.nesting, titles.length, data.name);
    if (type === "test:stderr") stderr.set(file, `${stderr.get(file) ?? ""}${data.message}`.slice(-8000));
    if (type === "test:pass" || type === "test:fail") {
      const path = [...titles.slice(0, data.nesting), data.name];
      tests.push(...result(type === "test:pass", data, file, path, stderr.get(file)));
    }
  }
  if (isWanted) write(reportFile("node"), { tests });
  yield "";
}
