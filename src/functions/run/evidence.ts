import { cut } from "../../base/excerpt.ts";
import { sha256 } from "../../base/hash.ts";
import type { Check } from "../../checks/find.ts";
import { maskVolatile } from "../../checks/identity.ts";
import { hasFailed } from "../../checks/result.ts";
import type { CheckRun } from "../../checks/run.ts";
import type { SessionEnvironment } from "../environment.ts";
import { mentions } from "../load/definition.ts";
import { missingEvidence } from "./conditions.ts";
import type { FunctionRun } from "./run.ts";

/** Evidence tags that LoopCraft sets by running these kinds of check. OpenCode has no tools with these names. */
export const EARNED: Record<string, Check["kind"][]> = { lsp_diagnostics: ["types", "lint"], test: ["test"] };

/** The tools that can change a file. */
export const CHANGING_TOOLS = ["edit", "write", "multiedit", "apply_patch", "bash"];

const FAILURE_LIMIT = 4000;

const unearned = ({ definition, memory }: FunctionRun): string[] =>
  missingEvidence(definition.requires_evidence, memory).filter((tag) => Object.hasOwn(EARNED, tag));

/** Checks are slow, so they run only when the evidence is all that the function still waits for. */
export function checksDue(run: FunctionRun): boolean {
  const condition = run.awaited;
  const waits = mentions(condition, "evidence_met");
  if (unearned(run).length === 0 || (run.is("gated") && !waits)) return false;
  return !condition || (run.holds(condition, ["evidence_met"]) && !(waits && run.holds(condition)));
}

/** Forgets the results of checks and commands, because a file may have changed. */
export function invalidateResults(run: FunctionRun): void {
  const entries = Object.entries(run.memory.evidence);
  const kept = entries.filter(([, how]) => how === "observed");
  if (kept.length < entries.length) run.learn({ evidence: Object.fromEntries(kept) });
  if (Object.keys(run.memory.commands).length > 0) run.learn({ commands: {} });
}

async function checksOf({ dir, config }: SessionEnvironment): Promise<Check[]> {
  const { gatherChecks } = await import("../../checks/find.ts");
  const { checks } = config();
  // A check that the user configured counts as a test, unless it is a linter or a type check.
  const asTest = (check: Check): Check => (checks && check.kind === "other" ? { ...check, kind: "test" } : check);
  return (await gatherChecks(dir, { checks })).map(asTest);
}

/** Two runs that differ only in their timings have the same fingerprint. */
function fingerprint({ check, outcome, tests = [], lint = [], output }: CheckRun): string {
  const named = [...tests.filter(hasFailed), ...lint];
  const detail = named.map((each) => Object.values(each).join(" ")).join("\n") || output;
  return maskVolatile([check.name, outcome, detail].join("\n"));
}

const OUTCOMES = { passed: "passed", failed: "failed", timeout: "timed out", missing: "was not found" };

const headlineOf = ({ check, outcome }: CheckRun): string => `\`${check.command}\` ${OUTCOMES[outcome]}`;

function describe(result: CheckRun): string {
  const { tests, output } = result;
  const failed = tests?.filter(hasFailed) ?? [];
  const detail = failed.map(({ id, message = "" }) => `${id}\n${message}`).join("\n\n") || output;
  return `${headlineOf(result)}:\n${cut(detail.trim(), FAILURE_LIMIT)}`;
}

function record(run: FunctionRun, results: CheckRun[]): void {
  const evidence = { ...run.memory.evidence };
  const failed: CheckRun[] = [];
  for (const tag of unearned(run)) {
    const own = results.filter(({ check }) => EARNED[tag]?.includes(check.kind));
    const red = own.filter(({ outcome }) => outcome !== "passed");
    failed.push(...red);
    if (red.length === 0) evidence[tag] = own.length > 0 ? "passed" : "not checked";
  }
  const key = sha256(failed.map(fingerprint).join());
  const before = run.memory.failure;
  const times = before?.key === key ? before.times + 1 : 1;
  const failure = failed[0] && { headline: headlineOf(failed[0]), text: failed.map(describe).join("\n\n"), key, times };
  run.learn({ evidence, failure });
}

/** Runs each check that the functions need, once for all of them. */
export async function earnEvidence(
  runs: FunctionRun[],
  environment: SessionEnvironment,
  signal: AbortSignal,
): Promise<void> {
  const { runCheck } = await import("../../checks/run.ts");
  const { maskedJson } = await import("../../verify/secrets.ts");
  const { envValuesIn } = await import("../../workspace/env-values.ts");
  const kinds = runs.flatMap(unearned).flatMap((tag) => EARNED[tag] ?? []);
  const timeoutMs = environment.config().checkTimeoutSeconds * 1000;
  const results: CheckRun[] = [];
  for (const check of (await checksOf(environment)).filter(({ kind }) => kinds.includes(kind))) {
    environment.toast(`Running ${check.command}`);
    const result = await runCheck(check, { dir: environment.dir, timeoutMs, signal });
    results.push(JSON.parse(await maskedJson(result, undefined, envValuesIn(environment.dir))));
  }
  signal.throwIfAborted();
  for (const run of runs) record(run, results);
}
