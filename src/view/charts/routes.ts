import { Hono } from "hono";
import { Catalog } from "../../functions/load/catalog.ts";
import { chart } from "../../loop/report/status.ts";
import type { Project } from "../stored-state.ts";
import { atlasOf } from "./drawing.ts";
import { shownFunctions } from "./functions.ts";

export function chartRoutes(project: Project): Hono {
  const catalog = new Catalog(project.dir);
  const atlas = atlasOf(chart);
  return new Hono()
    .get("/loop", (c) => c.json(atlas))
    .get("/functions", (c) => c.json(shownFunctions(project, catalog)));
}
