// The report of `dotnet test`.
import { readFile } from "node:fs/promises";
import { z } from "zod";
import { lines } from "../../base/text.ts";
import { endedEarly, hasFailed, type Reading } from "../result.ts";
import { parseXml } from "./xml.ts";

const Text = z.object({ "#text": z.string().optional() }).prefault({});
const Result = z.object({
  "@testId": z.string(),
  "@testName": z.string(),
  "@outcome": z.string().default("NotExecuted"),
  Output: z.object({ ErrorInfo: z.object({ Message: Text, StackTrace: Text }).prefault({}) }).prefault({}),
});
const Definition = z.object({ "@id": z.string(), TestMethod: z.object({ "@className": z.string() }) });
const Report = z.object({
  TestRun: z.object({
    Results: z.object({ UnitTestResult: z.array(Result).default([]) }).prefault({}),
    TestDefinitions: z.object({ UnitTest: z.array(Definition).default([]) }).prefault({}),
    ResultSummary: z.object({ "@outcome": z.string() }),
  }),
});

const STATUSES: Record<string, "passed" | "skipped"> = { Passed: "passed", NotExecuted: "skipped" };

export async function readTrx(file: string): Promise<Reading> {
  const { TestRun } = Report.parse(parseXml(await readFile(file, "utf8"), /^UnitTest(Result)?$/));
  const classes = new Map(TestRun.TestDefinitions.UnitTest.map((each) => [each["@id"], each.TestMethod["@className"]]));
  const tests = TestRun.Results.UnitTestResult.map((result): Reading["tests"][number] => {
    const owner = classes.get(result["@testId"]);
    const { Message, StackTrace } = result.Output.ErrorInfo;
    return {
      // xUnit puts the class in the test's name, and MSTest and NUnit do not.
      name: `${owner} > ${result["@testName"].replace(`${owner}.`, "")}`,
      status: STATUSES[result["@outcome"]] ?? "failed",
      message: lines(Message["#text"], StackTrace["#text"]),
    };
  });
  const hasCrashed = TestRun.ResultSummary["@outcome"] === "Failed" && !tests.some(hasFailed);
  return hasCrashed ? { tests, incomplete: endedEarly("dotnet test") } : { tests };
}
