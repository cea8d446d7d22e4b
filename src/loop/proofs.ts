import type { Chart } from "../chart/chart.ts";
import { compile } from "../chart/compile.ts";
import { type Flaw, prove } from "../chart/prove.ts";
import { CONTRACTS, loopImplementations } from "./machine.ts";

/** What is wrong with a chart of the loop. A word that it does not know is thrown, with its line. */
export function proveLoop(chart: Chart): Flaw[] {
  compile(chart, loopImplementations({ perform: () => async () => {}, tell() {}, notify() {} }));
  return prove(chart, CONTRACTS);
}
