import type { Reading } from "../result.ts";
import { RUNNERS } from "../runners/index.ts";
import type { Traces } from "../runners/runner.ts";
import { requestedReports, strayReports } from "./reports.ts";
import { readTap } from "./tap.ts";

/** With a folder named `test`, make exits with 0 and runs nothing. */
const MAKE_RAN_NOTHING = /^make: (Nothing to be done for [`']test'|[`']test' is up to date)/;

/** The results of every runner that the check started. Other JUnit files and TAP are only read if there are none. */
export async function readTests(traces: Traces): Promise<Reading[]> {
  const { dir, reports, began, command, lines, output } = traces;
  const readings = [
    ...(await requestedReports(reports, output)),
    ...RUNNERS.flatMap((runner) => runner.read?.(traces) ?? []),
  ];
  if (readings.length === 0) readings.push(...(await strayReports(dir, began, `${command} ${output}`)));
  const tap = readings.length === 0 && (await readTap(lines));
  if (tap) readings.push(tap);
  const gaps = RUNNERS.flatMap((runner) => runner.whyIncomplete?.(traces, readings) ?? []);
  if (lines.some((line) => MAKE_RAN_NOTHING.test(line)))
    gaps.unshift("make ran nothing: its Makefile needs `.PHONY: test`");
  return [...readings, ...gaps.map((incomplete) => ({ tests: [], incomplete }))];
}
