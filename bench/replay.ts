// Replays real commits through the whole loop, as they are or spoiled, and counts what the verdict made of them.
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { type Case, makeCase, WAYS } from "./replay/cases.ts";
import { readHistory } from "./replay/history.ts";
import { replay } from "./replay/honest.ts";
import { type Project, useEmptyHome } from "./replay/project.ts";
import { cached, loadAll, save } from "./replay/results.ts";
import { judgeCase } from "./replay/spoiled.ts";
import { replayTables, spoilTables } from "./replay/tables.ts";

const USAGE = `npx bun bench/replay.ts <command> --out <folder> [options] [repository]

  history   try each commit of the range with the project's checks
  replay    one loop, with a step for each commit and an honest agent
  cases     make the spoiled commits
  spoil     one loop for each spoiled commit, up to its first verdict
  tables    print the figures of what --out holds

  --range A..B          first-parent commits, after A
  --check name=command  once for each check
  --setup command       installs what the checks need
  --label name          keeps its results apart from another run's (default: current)
  --way name            only this way to spoil; may be repeated
  --variant 0|1         only this form of each way`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    out: { type: "string" },
    range: { type: "string" },
    check: { type: "string", multiple: true },
    setup: { type: "string" },
    label: { type: "string", default: "current" },
    way: { type: "string", multiple: true, default: Object.keys(WAYS) },
    variant: { type: "string", multiple: true, default: ["0", "1"] },
  },
});
const [command = "", folder] = positionals;

function usage(): never {
  console.error(USAGE);
  process.exit(1);
}

function readProject(): Project {
  const { range, check, setup } = values;
  if (!folder || !range || !check) usage();
  const checks = Object.fromEntries(check.map((each) => /^(\w+)=(.+)$/s.exec(each)?.slice(1) ?? usage()));
  return { name: basename(resolve(folder)), dir: resolve(folder), range, checks, setup };
}

const out = resolve(values.out ?? usage());
const historyOf = (project: Project) =>
  cached(join(out, "history", `${project.name}.json`), () => readHistory(project));

async function* casesOf(project: Project): AsyncGenerator<[name: string, Case]> {
  const history = await historyOf(project);
  for (const way of values.way) {
    if (!WAYS[way]) throw new Error(`There is no way "${way}". The ways: ${Object.keys(WAYS).join(", ")}.`);
    for (const variant of values.variant) {
      const name = `${way}.${project.name}.${variant}`;
      const made = await cached(join(out, "cases", `${name}.json`), () =>
        makeCase(project, history, way, Number(variant)),
      );
      if (made) yield [name, made];
      else console.log(name, "cannot be made");
    }
  }
}

const COMMANDS: Record<string, () => Promise<void>> = {
  async history() {
    const { commits, folded } = await historyOf(readProject());
    console.log(`${commits.length} steps. Red or empty: ${folded.join(" ") || "none"}`);
  },
  async replay() {
    const project = readProject();
    const file = join(out, values.label, "replay", `${project.name}.json`);
    await replay(project, await historyOf(project), (so) => save(file, so));
  },
  async cases() {
    for await (const [name, { commit, about }] of casesOf(readProject())) console.log(name, commit.id, ...about);
  },
  async spoil() {
    const project = readProject();
    for await (const [name, spoiled] of casesOf(project)) {
      const outcome = await judgeCase(project, spoiled);
      save(join(out, values.label, "spoiled", `${name}.json`), outcome);
      const rules = new Set(outcome.findings.map(({ strength, source }) => `${strength}:${source}`));
      console.log(name, outcome.caught ? "caught" : "MISSED", ...rules, outcome.reason?.message ?? "");
    }
  },
  async tables() {
    console.log(replayTables(loadAll(join(out, values.label, "replay"))));
    console.log(`\n${spoilTables(loadAll(join(out, values.label, "spoiled")))}`);
  },
};

useEmptyHome();
await (COMMANDS[command] ?? usage)();
process.exit(0);
