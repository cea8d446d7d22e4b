import { type Chart, readChart } from "../chart/chart.ts";
import type { Insertion } from "../chart/fragments.ts";
import type { StageFile } from "../verify/stages/stage-file.ts";
import { asksModel, stageName } from "../verify/stages/stage-file.ts";

// machines/loop.md has a place for the user's stages at a step, and another at the end. Each stage becomes a state there.

const PLACES = [
  { at: "step", parent: "user_stages", last: "user_stages_passed" },
  { at: "end", parent: "user_end_stages", last: "user_end_stages_ran" },
];

const stateOf = ({ name }: StageFile): string => `${name}_stage`;

const entryOf = (file: StageFile): string => (asksModel(file) ? `${stateOf(file)}_due` : stateOf(file));

function sourceOf(file: StageFile, next: string): object {
  const stage = stageName(file);
  const values = { stage, next };
  return {
    description: `Running your stage ${file.name}`,
    use: {
      [`${file.at}_stage`]: values,
      ...(asksModel(file) ? { reviewer_stage: values, model_turn: { asker: stage } } : { plain_stage: values }),
    },
  };
}

export function insertionsFor(all: StageFile[]): Insertion[] {
  return PLACES.flatMap(({ at, parent, last }) => {
    const files = all.filter((file) => file.at === at);
    const [initial, ...later] = files.map(entryOf);
    const states = Object.fromEntries(
      files.map((file, index) => [stateOf(file), sourceOf(file, later[index] ?? last)]),
    );
    return initial ? { parent, initial, states } : [];
  });
}

/** The chart with none of the user's stages. It has the same tags and takes the same commands as any loop's. */
export const plainChart: Chart = readChart("loop");

const charts = new Map<string, Chart>([["[]", plainChart]]);

/** The loop's chart with these stages. Each is read once. */
export function chartWith(stages: StageFile[]): Chart {
  const insertions = insertionsFor(stages);
  const key = JSON.stringify(insertions);
  const chart = charts.get(key) ?? readChart("loop", insertions);
  charts.set(key, chart);
  return chart;
}
