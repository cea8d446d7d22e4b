// What a queue costs beside one loop, in the real OpenCode with a slow scripted model; and how `list` grows.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { GREEN } from "../tests/rig/calculator.ts";
import { startModel } from "../tests/rig/model.ts";
import { BINARY, hostConfig } from "../tests/rig/opencode.ts";
import { makeProject, makeWorld, type Project, writeAll } from "../tests/rig/world.ts";
import { answerSlowly } from "./slow-model.ts";

const ROUNDS = Number(process.env.ROUNDS ?? 3);
const CLI = resolve("dist/cli.js");

const median = (numbers: number[]): number => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)] ?? 0;

const model = await startModel(answerSlowly);
const world = makeWorld();
const env = { ...world.env, PATH: dirname(BINARY) + delimiter + world.env.PATH };
writeAll(world.home, { ".config/opencode/opencode.json": JSON.stringify(hostConfig(model.url)) });

/** The resident size of the command and its OpenCode, in MB. */
function memoryOf(pid: number): number {
  const rows = execFileSync("ps", ["-o", "rss=", "--pid", `${pid}`, "--ppid", `${pid}`], { encoding: "utf8" });
  return rows.split("\n").reduce((sum, row) => sum + Number(row) / 1024, 0);
}

async function queue(count: number): Promise<{ seconds: number; mb: number; project: Project }> {
  const project = makeProject(world, GREEN);
  const files = Array.from({ length: count }, (_, index) => `../ticket${index}.md`);
  project.put(Object.fromEntries(files.map((file) => [file, "Add a function.\n"])));
  const began = performance.now();
  const child = spawn("node", [CLI, "queue", ...files, "--yes", "--jobs", "8"], {
    cwd: project.dir,
    env,
    stdio: ["ignore", "ignore", "inherit"],
  });
  let mb = 0;
  const sampling = setInterval(() => {
    mb = Math.max(mb, memoryOf(child.pid ?? 0));
  }, 500);
  const [code] = await once(child, "exit");
  clearInterval(sampling);
  if (code !== 0) throw new Error(`The queue in ${project.dir} ended with ${code}.`);
  return { seconds: (performance.now() - began) / 1000, mb, project };
}

/** Copies the records of a finished loop, each with a worktree's files of its own, until there are `count`. */
function timeList(project: Project, count: number): string {
  const ticket = JSON.parse(project.read(".git/loopcraft/tickets/ticket0/ticket.json") ?? "");
  const [state = "", link = ""] = [".opencode/loop-state.json", ".git"].map((file) =>
    readFileSync(join(ticket.dir, file), "utf8"),
  );
  for (let index = 1; index < count; index++) {
    const dir = `${ticket.dir}-${index}`;
    writeAll(dir, { ".opencode/loop-state.json": state, ".git": link });
    project.put({
      [`.git/loopcraft/tickets/ticket${index}/ticket.json`]: JSON.stringify({ ...ticket, dir, root: dir }),
    });
  }
  const list = [CLI, "list", "--json"];
  const loops = JSON.parse(execFileSync("node", list, { cwd: project.dir, env, encoding: "utf8" }));
  if (loops.filter(({ phase }: { phase: string }) => phase === "done").length !== count)
    throw new Error("Loops are missing.");
  const time = (args: string[]): number => {
    const began = performance.now();
    execFileSync("node", args, {
      cwd: project.dir,
      env: { ...env, NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS },
    });
    return performance.now() - began;
  };
  const rounds = Array.from({ length: 15 }, () => ({ list: time(list), node: time(["-e", "0"]) }));
  const listMs = median(rounds.map((round) => round.list));
  const nodeMs = median(rounds.map((round) => round.node));
  return `${Math.round(listMs)} ms with ${count} loops, which is ${(listMs / nodeMs).toFixed(1)} × node -e 0 (${Math.round(nodeMs)} ms)`;
}

// The first run also makes OpenCode's database.
const { project } = await queue(1);
for (const count of [50, 500]) console.log(`list: ${timeList(project, count)}`);
const runs: Record<"one" | "eight", Awaited<ReturnType<typeof queue>>>[] = [];
for (let round = 0; round < ROUNDS; round++) runs.push({ one: await queue(1), eight: await queue(8) });
const of = (which: "one" | "eight", what: "seconds" | "mb"): number => median(runs.map((run) => run[which][what]));
console.log(`one ticket: ${of("one", "seconds").toFixed(1)} s, ${Math.round(of("one", "mb"))} MB`);
console.log(`eight: ${of("eight", "seconds").toFixed(1)} s, ${Math.round(of("eight", "mb"))} MB`);
console.log(
  `${(of("eight", "seconds") / of("one", "seconds")).toFixed(2)} × the time, ${Math.round((of("eight", "mb") - of("one", "mb")) / 7)} MB for each further loop`,
);
rmSync(world.root, { recursive: true, force: true, maxRetries: 3 });
process.exit(0);
