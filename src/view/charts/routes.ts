import { Hono } from "hono";
import { orNothing } from "../../base/problem.ts";
import { Catalog } from "../../functions/load/catalog.ts";
import { chartWith } from "../../loop/chart.ts";
import { readStageFiles, type StageFile } from "../../verify/stages/stage-files.ts";
import { settingsDir } from "../../workspace/background.ts";
import type { Project } from "../stored-state.ts";
import { atlasOf } from "./drawing.ts";
import { shownFunctions } from "./functions.ts";

export function chartRoutes(project: Project): Hono {
  const catalog = new Catalog(project.dir);
  // `loopcraft check` reports a stage file that is wrong. The page then draws the chart without the user's stages.
  const stages = (): StageFile[] => orNothing(() => readStageFiles(settingsDir(project.dir))) ?? [];
  return new Hono()
    .get("/loop", (c) => c.json(atlasOf(chartWith(stages()))))
    .get("/functions", (c) => c.json(shownFunctions(project, catalog)));
}
