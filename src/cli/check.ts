import { basename, dirname, join, resolve } from "node:path";
import { FILES, readTyped } from "../base/files.ts";
import { readJson } from "../base/json.ts";
import { shipped, shippedNames } from "../base/package.ts";
import { messageOf, orNothing, Problem } from "../base/problem.ts";
import { lines } from "../base/text.ts";
import { manifest, requireVersion } from "../base/versions.ts";
import { type Chart, chartOf } from "../chart/chart.ts";
import { readFrontmatter } from "../chart/frontmatter.ts";
import type { Flaw } from "../chart/prove.ts";
import { gatherChecks } from "../checks/find.ts";
import { requireRuntimes } from "../commands/health.ts";
import { Config, parseConfig, readConfig, warningsOf } from "../config/config.ts";
import { readPrompts, strayOverrides } from "../config/prompts.ts";
import { checkFunctions, type Remark } from "../functions/load/check.ts";
import { requireGit, requireMerging } from "../git/repository.ts";
import { insertionsFor } from "../loop/chart.ts";
import { taskPaths } from "../loop/plan/read/json.ts";
import { proveLoop } from "../loop/proofs.ts";
import { readLoop } from "../loop/store/read.ts";
import { installedOpenCode } from "../opencode/installed.ts";
import { Server } from "../opencode/server.ts";
import { requireSandbox } from "../sandbox/probe.ts";
import { proveTicket } from "../tickets/proofs.ts";
import type { StageFile } from "../verify/stages/stage-file.ts";
import { parseStageFile, readStageFiles } from "../verify/stages/stage-files.ts";
import { describeStageFile } from "../verify/stages/user.ts";
import { forTerminal } from "./output.ts";
import { countsOf, readingOf, warningsOfPlan } from "./plan.ts";
import { tryChecks } from "./try-checks.ts";

type Check = () => unknown;

const warned = (messages: string[]): Remark[] => messages.map((message) => ({ level: "warning", message }));

/** Runs one check. A check throws an error if it fails, and may return remarks or a short text on what it found. */
async function remarksOf([subject, run]: [string, Check]): Promise<Remark[]> {
  try {
    const found = await run();
    const remarks: Remark[] = Array.isArray(found) ? found : [];
    if (remarks.some(({ level }) => level === "error" || level === "ok")) return remarks;
    return [{ level: "ok", message: typeof found === "string" ? `${subject}: ${found}` : subject }, ...remarks];
  } catch (error) {
    return [{ level: "error", message: messageOf(error) }];
  }
}

/** Only these charts have contracts, so only these can be proved. */
const PROOFS: Record<string, (chart: Chart, stages: StageFile[]) => Flaw[]> = { loop: proveLoop, ticket: proveTicket };

/** Reads a chart with the user's stages in it, and proves it. Returns the chart's name. */
function proved(file: string, text: string, stages: StageFile[]): string {
  const chart = chartOf(readFrontmatter(file, text), insertionsFor(stages));
  const { name } = chart.root;
  const flaws = PROOFS[name]?.(chart, stages).map(({ message, path }) =>
    lines(`${file}: ${message}.`, path && `  ${path}`),
  );
  if (!flaws) return name;
  if (flaws.length > 0) throw new Problem(lines(flaws));
  return `${name} (proved)`;
}

/** A broken stage file is reported by its own check, and must not fail the other checks. */
const stagesOrNone = (dir: string): StageFile[] => orNothing(() => readStageFiles(dir)) ?? [];

/** Starts the installed OpenCode with the user's own config, and checks that the plugin loads. */
async function loadsPlugin(dir: string): Promise<Remark[]> {
  const installed = await installedOpenCode(dir);
  const server = await Server.start(installed, dir);
  try {
    const { isListed } = await server.open(dir);
    const unlisted =
      "OpenCode's config does not load LoopCraft here, so OpenCode has no /loop commands. Run `loopcraft init`.";
    const ok: Remark = { level: "ok", message: `OpenCode: ${installed.version} loads the plugin` };
    return isListed ? [ok] : [ok, ...warned([unlisted])];
  } finally {
    await server.stop();
  }
}

function ofProject(dir: string): Record<string, Check> {
  // A broken config is reported by its own check, and must not fail the other checks.
  const config = orNothing(() => readConfig(dir)) ?? Config.parse({});
  return {
    system(): string {
      if (process.platform === "win32")
        throw new Problem("LoopCraft does not work on Windows itself. Run it and OpenCode in WSL.");
      requireVersion("Node", process.versions.node, manifest().engines.node);
      return `Node ${process.versions.node}`;
    },
    config: () => readConfig(dir) && warned(warningsOf(FILES.config, readTyped(join(dir, FILES.config)) ?? "")),
    prompts: () => readPrompts(dir) && warned(strayOverrides(dir)),
    functions: () => checkFunctions(dir),
    stages(): string {
      const names = readStageFiles(dir).map(({ name }) => name);
      return names.join(", ") || "none of your own";
    },
    charts(): string {
      const files = shippedNames("machines").map((name) => `machines/${name}.md`);
      return files.map((file) => proved(file, readTyped(shipped(file)) ?? "", stagesOrNone(dir))).join(", ");
    },
    state: () => readLoop(dir),
    async git(): Promise<Remark[]> {
      await requireGit(dir);
      const tooOld = await requireMerging(dir).catch(messageOf);
      return warned(typeof tooOld === "string" ? [tooOld] : []);
    },
    async checks(): Promise<string> {
      await requireRuntimes(dir, config);
      return (await gatherChecks(dir, config)).map(({ command }) => command).join("; ") || "none yet";
    },
    sandbox: async (): Promise<Remark[]> => [{ level: "ok", message: await requireSandbox(config.sandbox) }],
    OpenCode: () => loadsPlugin(dir),
  };
}

/** Whether a file is a plan. A function's body may also have a list, so look at the folder and the keys first. */
function isPlan(file: string, text: string): boolean {
  if (/\.jsonc?$/i.test(file)) return taskPaths(readJson(file, text).data).length > 0;
  if (/\.ya?ml$/i.test(file) || resolve(file).split(/[\\/]/).slice(-3, -1).includes("functions")) return false;
  const head = /^---.*\n([\s\S]*?)^---/m.exec(text)?.[1] ?? "";
  const hasFunctionKeys = /^(description|gate|continue_until|params|observe|transitions|produces|requires)\s*:/im.test(
    head,
  );
  if (hasFunctionKeys && !/tasks/i.test(basename(file))) return false;
  return (
    /plan|task|to-?do/i.test(basename(file)) ||
    /^\s*([-*+]|\d+[.)]) *\[.?\]|^#+ +((task|step|phase) +\d|\d+[.)])|^\s+(check|changes_tests):/im.test(text)
  );
}

async function checkFile(dir: string, file: string): Promise<Remark[] | string> {
  const text = readTyped(file, Number.POSITIVE_INFINITY);
  if (text === undefined) throw new Problem(`${file}: there is no such file.`);
  const folder = basename(dirname(resolve(file)));
  if (folder === "machines") return proved(file, text, stagesOrNone(dir));
  if (folder === "stages") return describeStageFile(parseStageFile(file, text));
  if (isPlan(file, text)) {
    const plan = await readingOf(file, dir);
    const warnings = (await warningsOfPlan(plan, dir)).map((warning) => `${file}: ${warning}`);
    return warnings.length > 0 ? warned(warnings) : `a plan of ${countsOf(plan)}`;
  }
  if (!/\.jsonc?$/i.test(file)) return checkFunctions(dir, [file]);
  parseConfig(file, text);
  return warned(warningsOf(file, text));
}

/** Prints each problem with its fix. An error sets the exit code to 1, and a warning does not. */
export async function check(dir: string, files: string[], run = false): Promise<void> {
  const ofFiles = Object.fromEntries(files.map((file) => [file, () => checkFile(dir, file)]));
  const checks = files.length > 0 || run ? ofFiles : ofProject(dir);
  const remarks = (await Promise.all(Object.entries(checks).map(remarksOf))).flat();
  if (run) remarks.push(...(await remarksOf(["checks", () => tryChecks(dir)])));
  const shown = remarks.map(({ level, message }) => `${level.padEnd(8)}${message.replaceAll("\n", "\n        ")}`);
  for (const line of new Set(shown)) console.log(forTerminal(line));
  process.exitCode = Number(remarks.some(({ level }) => level === "error"));
}
