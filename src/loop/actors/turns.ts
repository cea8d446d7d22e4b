import { existsSync } from "node:fs";
import { join } from "node:path";
import { cut } from "../../base/excerpt.ts";
import { FILES } from "../../base/files.ts";
import { oneLine } from "../../base/text.ts";
import { gatherChecks } from "../../checks/find.ts";
import { type Ending, isTransientError, type Prompt } from "../../session/host.ts";
import { mask } from "../../verify/secrets.ts";
import { protectedText } from "../../workspace/protected.ts";
import { currentStep, type LoopContext, modelsFor, type Role, stepNumber } from "../context.ts";
import { ABOUT_THE_FILES, actor, type ResultOf, type Terms } from "../contracts.ts";
import type { Environment } from "../environment.ts";
import { placed, promptValues } from "./prompt-values.ts";

/** How long a turn that was aborted gets to end. */
const ABORT_MS = 5000;

function promptOf(context: LoopContext, role: Role, label: string, text: string): Prompt {
  const { agentModel, config } = context.task;
  const [model = agentModel.model] = modelsFor(context, role);
  return {
    label,
    aside: " (Esc or /loop_pause pauses)",
    text,
    // OpenCode passes over a variant that the model lacks.
    agentModel: { ...agentModel, model },
    timeoutMs: config.turnTimeoutMinutes * 60_000,
    ...(config.freshContext && { chapter: context.step.chapter ?? `${context.id}/plan` }),
  };
}

async function planPrompt({ workspace: { dir }, prompts }: Environment, context: LoopContext): Promise<Prompt> {
  const { task, plan } = context;
  // The user's own plan was no turn of the agent's.
  const complaint = plan.given ? undefined : plan.complaint;
  const text = prompts("plan", {
    goal: task.goal,
    complaint,
    rules: task.config.rules,
    given: plan.given && plan.draft?.steps,
    architecture: existsSync(join(dir, FILES.architecture)),
    checks: (await gatherChecks(dir, task.config)).map(({ command }) => command),
  });
  return promptOf(
    context,
    "plan",
    complaint
      ? `LoopCraft sends the plan back: ${complaint}`
      : `LoopCraft ${plan.given ? `asks for ${FILES.architecture}` : "is planning"}`,
    text,
  );
}

function stepPrompt({ prompts }: Environment, context: LoopContext): Prompt {
  const { failures, question } = context.step;
  const { title = "", attempts = 0 } = currentStep(context) ?? {};
  const where = `step ${stepNumber(context)} of ${context.plan.steps.length}, ${question ? "a question" : `attempt ${attempts + 1}`}`;
  // The first prompt after a resume may be the first of its session, so it stands alone.
  const name = question ? "question" : failures.length > 0 ? "correction" : "step";
  const text = prompts(name, { ...promptValues(context), findings: placed(question ?? []) });
  return promptOf(context, "execute", `LoopCraft, ${where}: ${oneLine(title)}`, text);
}

export const MODEL_CALL = {
  needs: ["within_budget", "cost_watched"],
  invalidates: ["within_budget", "cost_watched"],
} satisfies Terms;

const ENDINGS = {
  finished: { writes: ["spending", "turn"], resets: ["patience"] },
  rate_limited: { writes: ["turn"] },
  repeating: { writes: ["turn"] },
  interrupted: { writes: ["turn"] },
} satisfies Parameters<typeof actor>[0]["outcomes"];

/** How a turn ended, fit for a report. */
export const tidyEnding = async ({ workspace }: Environment, ending: Ending): Promise<Ending> => ({
  ...ending,
  text: cut(await mask(ending.text, workspace), 2000),
});

async function ask(
  environment: Environment,
  { task }: LoopContext,
  prompt: Prompt,
  signal: AbortSignal,
): Promise<ResultOf<typeof ENDINGS>> {
  const ending = await tidyEnding(environment, await environment.sessions.ask(task.session, prompt, signal));
  const { kind } = ending;
  const turn = { questions: {} };
  if (kind === "finished") return { outcome: kind, ending, patch: { turn, spending: { waits: 0 } } };
  if (isTransientError(ending)) return { outcome: "rate_limited", ending, patch: { turn } };
  return { outcome: kind === "repeating" ? kind : "interrupted", ending, patch: { turn } };
}

export const askForPlan = actor({
  needs: MODEL_CALL.needs,
  invalidates: [...MODEL_CALL.invalidates, ...ABOUT_THE_FILES],
  outcomes: ENDINGS,
  run: async (environment, context, signal) =>
    ask(environment, context, await planPrompt(environment, context), signal),
});

export const askForStep = actor({
  needs: [...MODEL_CALL.needs, "approved"],
  invalidates: [...MODEL_CALL.invalidates, ...ABOUT_THE_FILES],
  outcomes: ENDINGS,
  run: (environment, context, signal) => ask(environment, context, stepPrompt(environment, context), signal),
});

/** The user's turn about the plan is part of the loop, so leaving the state stops it. */
export const awaitTurn = actor({
  needs: ["cost_watched"],
  invalidates: ["cost_watched", ...ABOUT_THE_FILES],
  outcomes: { over: { writes: [] } },
  async run({ sessions }, { task: { session } }, signal) {
    await sessions.quiet(session, signal).catch(() => sessions.host.abort(session));
    return { outcome: "over" };
  },
});

/** A turn during a pause is the user's own, and goes on if they resume. */
export const awaitChat = actor({
  invalidates: ABOUT_THE_FILES,
  outcomes: { over: { writes: [] } },
  async run({ sessions }, { task }, signal) {
    await sessions.quiet(task.session, signal);
    return { outcome: "over" };
  },
});

/** Before the files change hands or are rolled back, no turn may be writing them. */
export async function endTurn(
  { sessions }: Environment,
  { task: { session }, workspace: { owner } }: LoopContext,
): Promise<void> {
  if (owner.is === "user" || owner.is === "unknown" || !(await sessions.host.isBusy(session).catch(() => false)))
    return;
  await sessions.host.abort(session);
  await sessions.quiet(session, AbortSignal.timeout(ABORT_MS)).catch(() => {});
}

/** Ends the servers, shells and subagents that the agent's turns have left running, and says which programs those were. */
export async function endLeftovers({ sessions, workspace }: Environment, { task }: LoopContext): Promise<string> {
  const ended = await workspace.shells.endLeftovers();
  await sessions.host.endBackground(task.session);
  return ended;
}

/** Has a model answer a prompt in a session of its own, where it can only read. */
export async function askReviewer(
  { sessions, prompts }: Environment,
  context: LoopContext,
  [name, values]: [string, object],
  signal: AbortSignal,
): Promise<Ending> {
  const title = `LoopCraft's review of ${currentStep(context) ? `step ${stepNumber(context)}` : "the whole change"}`;
  const architecture = protectedText(context.workspace.protectedFiles, FILES.architecture);
  const prompt = promptOf(
    context,
    "review",
    title,
    prompts(name, { ...promptValues(context), architecture, ...values }),
  );
  const child = await sessions.host.createChild(context.task.session, title, "read");
  try {
    return await sessions.ask(child, prompt, signal);
  } finally {
    await sessions.host.remove(child);
  }
}
