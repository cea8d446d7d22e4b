import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { lines } from "../../base/text.ts";
import { OUTSIDE, type Reading } from "../result.ts";
import { parseXml } from "./xml.ts";

const text = z.string().optional();
const Notes = z.array(z.object({ "@message": text, "#text": text })).optional();
const Case = z.object({
  "@name": z.string().default(""),
  "@classname": text,
  "@file": text,
  failure: Notes,
  error: Notes,
  skipped: Notes,
  "system-out": z.object({ "#text": text }).optional().catch(undefined),
});
const Suite = z.object({
  "@name": text,
  "@file": text,
  testcase: z.array(Case).default([]),
  get testsuite() {
    return z.array(Suite).default([]);
  },
  get testsuites() {
    return z.array(Suite).default([]);
  },
});
type Case = z.infer<typeof Case>;
type Suite = z.infer<typeof Suite>;

export async function readJUnit(file: string): Promise<Reading | undefined> {
  const xml = await readFile(file, "utf8");
  if (!xml.includes("<testsuite")) return undefined;
  const tests = results(Suite.parse(parseXml(xml, /^(testsuites?|testcase|failure|error|skipped)$/)), []);
  return { tests: tests.map((test) => ({ ...test, file: test.file ?? javaFileOf(test.name, file) })) };
}

/** Maven and Gradle name a test's class. Its file is in the module that holds the report. */
function javaFileOf(name: string, report: string): string | undefined {
  const module = /^(.*)\/(target\/\w+-reports|build\/test-results)\//.exec(report)?.[1];
  const owner = /^[\w.]+/.exec(name)?.[0];
  const file = module && owner && join(module, "src/test/java", `${owner.replaceAll(".", "/")}.java`);
  return file && existsSync(file) ? file : undefined;
}

function results(suite: Suite, titles: string[]): Reading["tests"] {
  const inner = suite.testsuite.flatMap((each) => {
    const title = each["@name"] === each["@file"] ? undefined : each["@name"];
    return results(each, title ? [...titles, title] : titles);
  });
  const own = suite.testcase.map((each) => result(each, each["@file"] ?? suite["@file"], titles));
  return [...own, ...inner, ...suite.testsuites.flatMap((each) => results(each, titles))];
}

function result(test: Case, file: string | undefined, titles: string[]): Reading["tests"][number] {
  const failures = [...(test.failure ?? []), ...(test.error ?? [])];
  const status = failures.length > 0 ? "failed" : test.skipped ? "skipped" : "passed";
  const message = failures.map((each) => each["#text"] || each["@message"]).join("\n");
  // CTest repeats the name as the class, and gives the failure only as the test's output.
  if (test["@classname"] === test["@name"])
    return { file, name: test["@name"], status, message: lines(message, test["system-out"]?.["#text"]) };
  if (file?.endsWith(".py")) return { file, name: pytestName(test, file), status, message };
  // PHPUnit's outer suites are named after its config or its arguments.
  if (file?.endsWith(".php")) return { file, name: `${test["@classname"]} > ${test["@name"]}`, status, message };
  if (test["@name"] === "(unhandled error)") return { file, name: OUTSIDE, status, message };
  // Bun's class is its suites in reverse, so nested suites are the better source.
  const owner = test["@classname"];
  const path = titles.length > 1 || !owner || owner === file ? titles : [owner];
  return { file, name: [...path, test["@name"]].join(" > "), status, message };
}

/** pytest's class is the module's dotted path and then the classes, and is empty for a module that did not load. */
function pytestName({ "@classname": owner, "@name": name }: Case, file: string): string {
  if (!owner) return OUTSIDE;
  const module = file.slice(0, -".py".length).replace(/\//g, ".");
  return [...owner.replace(module, "").split(".").filter(Boolean), name].join("::");
}
