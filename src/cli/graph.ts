import { shippedNames } from "../base/package.ts";
import { Problem, unknown } from "../base/problem.ts";
import { type Chart, readChart } from "../chart/chart.ts";
import { toConfig } from "../chart/compile.ts";
import { draw } from "../chart/draw.ts";
import { readConfig } from "../config/config.ts";
import { Catalog } from "../functions/load/catalog.ts";
import { chartOf } from "../functions/run/lifecycle.ts";
import { chartWith } from "../loop/chart.ts";
import { readStageFiles } from "../verify/stages/stage-files.ts";
import { settingsDir } from "../workspace/background.ts";
import type { Options } from "./options.ts";

const PREFIX = "function:";

function chartNamed(dir: string, name: string): Chart {
  const charts = shippedNames("machines");
  if (name === "loop") return chartWith(readStageFiles(settingsDir(dir)));
  if (charts.includes(name)) return readChart(name);
  // The functions that OpenCode's default agent sees.
  const { entries } = new Catalog(dir).scan("build", readConfig(dir));
  const { file } = entries.get(name.startsWith(PREFIX) ? name.slice(PREFIX.length) : name) ?? {};
  const functions = [...entries.keys()].map((each) => (charts.includes(each) ? PREFIX + each : each));
  if (!file) throw new Problem(unknown("chart or function", name, [...charts, ...functions]));
  if ("error" in file) throw new Problem(file.error);
  const chart = chartOf(file);
  return { ...chart, root: { ...chart.root, name: PREFIX + file.name } };
}

export function graph({ dir, json }: Options, name = "loop"): void {
  const chart = chartNamed(dir, name.toLowerCase());
  console.log(json ? JSON.stringify(toConfig(chart.root), null, 2) : draw(chart));
}
