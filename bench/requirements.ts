// How often the tester's tests tell wrong patches from right ones, with a real model as the tester.
//
//   MODEL_URL=http://127.0.0.1:8080/v1 npx bun bench/requirements.ts write <tasks.json>   # after a build
//   npx bun bench/requirements.ts judge <tasks.json>
//
// `write` starts a loop in each task's repository, in the real OpenCode, and stops at the approval. Only the tester asks
// the model at MODEL_URL, which speaks OpenAI's protocol. `judge` runs the loop's own stage on each patch.
// requirements/tasks.json says where the tasks and patches come from. The file that is given here lists local copies.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import pLimit from "p-limit";
import { requireGit } from "../src/git/repository.ts";
import { changeOf, stageOf } from "../src/loop/change.ts";
import { patched } from "../src/loop/context.ts";
import { requirementsOf } from "../src/loop/requirements/requirements.ts";
import { parseState, readStateText } from "../src/loop/store/state.ts";
import { runStage } from "../src/verify/gate.ts";
import { Workspace } from "../src/workspace/workspace.ts";
import { call } from "../tests/rig/calculator.ts";
import { startModel } from "../tests/rig/model.ts";
import { BINARY, hostConfig } from "../tests/rig/opencode.ts";
import { makeWorld, projectAt, writeAll } from "../tests/rig/world.ts";

interface Task {
  id: string;
  /** A repository at the task's base commit, and the file with its ticket. */
  repo: string;
  ticket: string;
  /** The command that runs the project's tests, and the variables that it needs. */
  test: string;
  env: Record<string, string>;
  patches: { file: string; label: "right" | "wrong" }[];
}

const [mode, list = ""] = process.argv.slice(2);
const tasks: Task[] = JSON.parse(readFileSync(list, "utf8"));
const beside = (...path: string[]): string => join(dirname(resolve(list)), ...path);
const world = makeWorld();

const environmentOf = ({ env }: Task): Record<string, string> => ({
  ...world.env,
  ...env,
  XDG_DATA_HOME: beside("data"),
  PATH: [env.PATH, dirname(BINARY), world.env.PATH].join(delimiter),
});

async function write(task: Task): Promise<void> {
  if (readStateText(task.repo)) return;
  const config = { checks: { test: task.test }, setup: "", models: { test: "real/model" }, turnTimeoutMinutes: 600 };
  const project = projectAt(task.repo, environmentOf(task));
  project.put({ ".opencode/loopcraft.json": JSON.stringify(config) });
  const args = [resolve("dist/cli.js"), "run", "--goal-file", task.ticket];
  const child = spawn("node", args, { cwd: task.repo, env: project.env, stdio: ["ignore", "ignore", "inherit"] });
  console.log(task.id, "ended with", (await once(child, "exit"))[0]);
}

async function writeEach(baseURL: string): Promise<void> {
  const planner = await startModel(({ round }) =>
    round ? "Done." : call("loop_plan", { steps: [{ title: "Fix it" }] }),
  );
  const { provider, ...config } = hostConfig(planner.url, { enabled_providers: ["scripted", "real"], snapshot: false });
  const real = {
    ...provider.scripted,
    options: { baseURL, apiKey: "none" },
    models: { model: provider.scripted.models.one },
  };
  writeAll(world.home, {
    ".config/opencode/opencode.json": JSON.stringify({ ...config, provider: { ...provider, real } }),
  });
  await pLimit(2).map(tasks, write);
}

/** Judges the patch as the end of a loop would, if the patch were that loop's whole change. */
async function judge(task: Task, file: string): Promise<object[]> {
  const { context: stored } = parseState(readStateText(task.repo) ?? "");
  const repository = await requireGit(task.repo);
  if (!repository) throw new Error(`${task.repo} is no repository.`);
  const { git } = projectAt(task.repo, { ...environmentOf(task), GIT_INDEX_FILE: join(world.root, "index") });
  git("read-tree", "HEAD");
  git("apply", "--cached", file);
  const tree = git("write-tree");
  const judged = { tree, paths: [], added: [], unreachable: [], hidden: [], prefix: "" };
  const trees = { origin: git("rev-parse", "HEAD^{tree}"), base: tree, committed: tree };
  const context = patched(stored, { plan: { steps: [] }, step: { judged }, workspace: { trees } });
  const workspace = new Workspace(repository, context.id);
  const tools = { workspace, ask: () => Promise.reject(new Error("This stage asks no model.")) };
  const { evidence } = await workspace.sandboxes.whileConfined(context.task.config, () =>
    runStage(stageOf(context, "requirements"), changeOf(context), tools, new AbortController().signal),
  );
  return requirementsOf(patched(context, { final: { requirements: evidence.requirements } }));
}

async function judgeEach(): Promise<void> {
  const file = beside("verdicts.json");
  const verdicts = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {};
  const counts = { wrong: { all: 0, unmet: 0 }, right: { all: 0, unmet: 0 } };
  for (const task of tasks.filter(({ repo }) => readStateText(repo)?.includes('"phase": "awaiting_approval"'))) {
    for (const name of Object.keys(process.env)) delete process.env[name];
    Object.assign(process.env, environmentOf(task));
    for (const { file: patch, label } of task.patches) {
      verdicts[patch] ??= await judge(task, patch);
      writeFileSync(file, JSON.stringify(verdicts, null, 1));
      const statuses: string[] = verdicts[patch].map(({ status }) => status);
      counts[label].all++;
      counts[label].unmet += Number(statuses.includes("unmet"));
      console.log(task.id, label, statuses.join(" "));
    }
  }
  console.table(counts);
}

await (mode === "write" ? writeEach(process.env.MODEL_URL ?? "") : judgeEach());
process.exit(0);
