import { realpathSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { cut } from "../base/excerpt.ts";
import { FILES, readText } from "../base/files.ts";
import { without } from "../base/lists.ts";
import { WORKS_FOR } from "../base/processes.ts";
import { AGENT_MARK } from "../git/commits.ts";
import { isSandboxOn } from "../sandbox/switch.ts";
import { mask, maskAll } from "../verify/secrets.ts";
import { copyGitFiles } from "../workspace/git-files.ts";
import { protectedText } from "../workspace/protected.ts";
import { isPush } from "../workspace/pushes.ts";
import { ownPythonPath } from "../workspace/python-path.ts";
import { refusalOfFiles, sandboxOf } from "./agent-sandbox.ts";
import type { AgentReport } from "./context.ts";
import type { Loop } from "./loop.ts";
import { flawOfDraft } from "./plan/flaws.ts";
import { MAX_SUMMARY, type Plan, tidy } from "./plan/steps.ts";
import { promptValues } from "./prompts.ts";
import { phaseOf } from "./report/status.ts";
import { requirementsOf } from "./requirements/requirements.ts";
import { tidyAssumptions } from "./requirements/submission.ts";
import { ROLES } from "./roles.ts";

// What the agent in a loop's session is told, offered and refused.

/** The system prompt. It is the same for every step until a hint is added, so the provider can cache it. */
export function systemText({ snapshot, environment }: Loop): string {
  const { plan, task, workspace } = snapshot.context;
  const file = join(environment.workspace.dir, FILES.architecture);
  const requirements = requirementsOf(snapshot.context);
  const general = environment.prompts("system", {
    working: plan.approved && snapshot.hasTag("running"),
    proposed: !plan.approved && plan.steps.length > 0,
    architecture:
      (plan.approved ? protectedText(workspace.protectedFiles, FILES.architecture) : readText(file))?.trim() ||
      undefined,
    hints: task.hints,
    confined: isSandboxOn(task.config.sandbox),
  });
  if (requirements.length === 0) return general;
  const { assumptions } = snapshot.context.tester.spec;
  return `${general}\n\n${environment.prompts("requirements", { requirements, assumptions })}`;
}

export const compactionText = ({ snapshot: { context, value }, environment }: Loop): string =>
  environment.prompts("compaction", {
    ...promptValues(context),
    phase: phaseOf(value),
    approved: context.plan.approved,
  });

/** The tools of the loop's own session. */
export function toolsOffered({ snapshot }: Loop): string[] {
  const roles = Object.values(ROLES).filter(({ ownSession, tag }) => !ownSession && snapshot.hasTag(tag));
  const ofRoles = roles.flatMap(({ tools }) => tools);
  const all = ["loop_status", ...(snapshot.hasTag("running") ? ["loop_pause"] : []), ...ofRoles];
  return snapshot.context.plan.given ? without(all, ["loop_plan"]) : all;
}

/** The variables for a shell in the loop's session. While the loop waits, the shell counts as the user's. */
export function agentEnvironment({ snapshot, environment: { workspace } }: Loop): Record<string, string> {
  if (snapshot.hasTag("waiting")) return {};
  return {
    // A commit that the agent makes after the end stays a commit, and is judged before the branch lands.
    ...(!snapshot.hasTag("ended") && AGENT_MARK),
    ...(snapshot.hasTag("running") && workspace.shells.mark()),
    ...(workspace.background && ownPythonPath(workspace.dir)),
    [WORKS_FOR]: workspace.repository.commonDir,
    // With the server's password the agent could type the user's commands.
    OPENCODE_SERVER_PASSWORD: "",
  };
}

export interface Action {
  tool: string;
  /** The tool can change no file. */
  readsOnly?: boolean;
  /** The files that an editing tool would write, and the command that the shell tool would run. */
  files: string[];
  command?: string;
  /** The file that a reading tool would read, or the folder that it would search. */
  reads?: string[];
  searches?: string[];
}

/** Why a call that may write cannot run in this state of the loop, if it cannot. */
function whyNot({ snapshot, environment }: Loop, { files, command = "" }: Action): string | undefined {
  const { dir } = environment.workspace;
  const { approved, hadArchitecture } = snapshot.context.plan;
  if (isPush(command)) return "push";
  if (snapshot.matches("awaiting_approval")) return "waiting";
  if (approved || snapshot.matches("paused") || snapshot.hasTag("ended") || files.length === 0) return undefined;
  if (files.some((file) => resolve(dir, file) !== resolve(dir, FILES.architecture))) return "unapproved";
  return hadArchitecture ? "kept" : undefined;
}

/** Counts a tool call, and says why it may not run, if it may not. */
export async function act(loop: Loop, action: Action): Promise<string | undefined> {
  const { workspace, sessions, prompts } = loop.environment;
  if (loop.store.isLost()) return prompts("refusal", { why: "halted" });
  const wasRunning = loop.snapshot.hasTag("running");
  loop.send({ type: "action", tool: action.tool });
  if (wasRunning && !loop.snapshot.hasTag("running")) return prompts("refusal", { why: "halted" });
  if (action.readsOnly) return refusalOfFiles(loop, action);
  // If the user started this turn, the files must be recorded or committed before the agent changes one.
  if (!wasRunning || !sessions.is(loop.snapshot.context.task.session, "ours")) {
    await loop.untilStable("committing");
    if (loop.can({ type: "chat" })) await loop.deliver({ type: "chat" }, "aloud");
  }
  const why = whyNot(loop, action);
  // The project's own version of the prompt may lack this reason. The call is refused all the same.
  if (why) return prompts("refusal", { why }) || `Refused: ${why}.`;
  const outside = refusalOfFiles(loop, { writes: action.files });
  if (outside) return outside;
  if (loop.snapshot.hasTag("running") && !workspace.background && sandboxOf(loop)) copyGitFiles(workspace);
  const { root, dir } = workspace.repository;
  const fromRoot = (file: string): string =>
    relative(root, resolve(realpathSync(dir), relative(dir, resolve(dir, file))));
  if (loop.store.isHeld && action.files.length > 0) workspace.claim(action.files.map(fromRoot));
  return undefined;
}

/** The loop's two tools return the text for the agent, or throw the reason for a refusal. */
export async function submitPlan(loop: Loop, draft: Plan & { assumptions?: string[] }): Promise<string> {
  const { prompts, workspace } = loop.environment;
  const assumptions = await maskAll(tidyAssumptions(draft.assumptions), workspace);
  const event = { type: "plan", plan: tidy(draft), assumptions } as const;
  if (!loop.can(event)) throw new Error(prompts("refusal", { why: "not_planning" }));
  loop.send(event);
  const flaw = await flawOfDraft(event.plan, workspace.dir, loop.snapshot.context.task.config);
  return prompts("receipt", { what: "plan", flaw });
}

export async function submitReport(loop: Loop, { status, summary, assumptions }: AgentReport): Promise<string> {
  const { prompts, workspace } = loop.environment;
  const event = {
    type: "report",
    report: {
      status,
      summary: cut(await mask(summary.slice(0, 20_000), workspace), MAX_SUMMARY),
      assumptions: await maskAll(tidyAssumptions(assumptions), workspace),
    },
  } as const;
  if (!loop.can(event)) throw new Error(prompts("refusal", { why: "not_working" }));
  loop.send(event);
  return prompts("receipt", { what: status });
}
