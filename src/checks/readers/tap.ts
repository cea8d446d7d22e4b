import type { FinalResults, Result } from "tap-parser";
import { endedEarly, type Reading } from "../result.ts";

export async function readTap(lines: string[]): Promise<Reading | undefined> {
  const declared = lines.some((line) => /^(TAP version \d+|1\.\.\d+( #.*)?)$/.test(line));
  if (!declared || !lines.some((line) => /^\s*(not )?ok( |$)/.test(line))) return undefined;
  const { Parser } = await import("tap-parser");
  const reading: Reading = { tests: [] };
  for (const stream of streams(lines)) {
    const parser = new Parser();
    parser.on("result", (point: Result) => reading.tests.push(result(point)));
    parser.on("complete", ({ plan, count, bailout }: FinalResults) => {
      if (bailout || (count > 0 && plan.end !== count)) reading.incomplete = endedEarly("The TAP stream");
    });
    parser.end(`${stream.join("\n")}\n`);
  }
  return reading;
}

/** A chained script prints several streams, each with its plan either first or last. */
function streams(lines: string[]): string[][] {
  const all: string[][] = [];
  let stream: string[] = [];
  let planned = false;
  let ended = false;
  for (const line of lines) {
    const plan = /^1\.\.\d/.test(line);
    const point = /^(not )?ok( |$)/.test(line);
    if (line.startsWith("TAP version") || (plan && planned) || (point && ended)) {
      all.push(stream);
      stream = [];
      planned = false;
      ended = false;
    }
    ended ||= plan && stream.some((earlier) => /^(not )?ok( |$)/.test(earlier));
    planned ||= plan;
    stream.push(line);
  }
  return [...all, stream];
}

function result({ ok, skip, todo, fullname, id, diag }: Result): Reading["tests"][number] {
  const status = skip || todo ? "skipped" : ok ? "passed" : "failed";
  const show = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
  const message = Object.entries(diag ?? {}).map(([key, value]) => `${key}: ${show(value)}`);
  return { name: fullname || `test ${id}`, status, message: message.join("\n") };
}
