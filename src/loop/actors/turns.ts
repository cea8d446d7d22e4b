import { cut } from "../../base/excerpt.ts";
import type { ActorContract } from "../../chart/contract.ts";
import { type Ending, isTransientError, type Prompt } from "../../session/host.ts";
import { mask } from "../../verify/secrets.ts";
import type { Question } from "../../verify/stage.ts";
import { compareGitFiles } from "../../workspace/git-files.ts";
import type { LoopContext } from "../context.ts";
import { ABOUT_THE_FILES, actor, MODEL_CALL, READY } from "../contracts.ts";
import type { Environment } from "../environment.ts";
import { MAX_SUMMARY } from "../plan/steps.ts";
import { planPrompt, reviewPrompt, stepPrompt, testerPrompt } from "../prompts.ts";
import { ROLES, type Role, roleOf } from "../roles.ts";

/** How long a turn that was aborted gets to end. */
const ABORT_MS = 5000;

/** Gives a role its turn, and waits for the end of it. */
async function takeTurn(
  { sessions, ownSessions }: Environment,
  { task }: LoopContext,
  role: Role,
  prompt: Prompt,
  signal: AbortSignal,
): Promise<Ending> {
  if (!role.ownSession) return sessions.ask(task.session, prompt, signal);
  const child = await sessions.host.createChild(task.session, prompt.label, "read");
  ownSessions.set(child, role);
  try {
    return await sessions.ask(child, prompt, signal);
  } finally {
    await sessions.host.remove(child);
  }
}

/** How a turn ended, short and with no secret, for a report. */
export const tidyEnding = async ({ workspace }: Environment, ending: Ending): Promise<Ending> => ({
  ...ending,
  text: cut(await mask(ending.text, workspace), MAX_SUMMARY),
});

export const askReviewer = (
  environment: Environment,
  context: LoopContext,
  question: Question,
  signal: AbortSignal,
): Promise<Ending> =>
  takeTurn(environment, context, ROLES.reviewer, reviewPrompt(environment, context, question), signal);

const PROMPTS = { tester: testerPrompt, planner: planPrompt, agent: stepPrompt };

/** After these endings, the model has had its chance. Any other needs the user. */
const GIVES_UP: Ending["kind"][] = ["timeout", "budget", "failed", "rejected"];

/** The chart's `ask(role)`. */
export const ask = actor({
  invalidates: [...MODEL_CALL, ...ABOUT_THE_FILES],
  outcomes: {
    finished: { writes: ["spending", "turn"], resets: ["retry_time"] },
    rate_limited: { writes: ["turn"] },
    repeating: { writes: ["turn"] },
    gave_up: { writes: ["turn"] },
    interrupted: { writes: ["turn"] },
  },
  async run(environment, context, signal, name) {
    const role = roleOf(name);
    const prompt = await PROMPTS[name as keyof typeof PROMPTS](environment, context);
    const ending = await tidyEnding(environment, await takeTurn(environment, context, role, prompt, signal));
    const { kind } = ending;
    const turn = { questions: {} };
    if (kind === "finished") return { outcome: kind, ending, patch: { turn, spending: { waits: 0 } } };
    if (isTransientError(ending)) return { outcome: "rate_limited", ending, patch: { turn } };
    if (GIVES_UP.includes(kind)) return { outcome: "gave_up", ending, patch: { turn } };
    return { outcome: kind === "repeating" ? kind : "interrupted", ending, patch: { turn } };
  },
});

export const ASK_CONTRACTS: Record<string, ActorContract> = {
  "ask(tester)": { ...ask.contract, needs: [...MODEL_CALL, "loop_has_files"], tags: ["running", ROLES.tester.tag] },
  "ask(planner)": {
    ...ask.contract,
    needs: [...MODEL_CALL, "loop_has_files", "specified"],
    tags: ["running", ROLES.planner.tag],
  },
  "ask(agent)": { ...ask.contract, needs: [...MODEL_CALL, ...READY], tags: ["running", ROLES.agent.tag] },
};

/** The user's turn about the plan is part of the loop, so leaving the state stops it. */
export const awaitTurn = actor({
  needs: ["cost_watched", "loop_has_files", "specified"],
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
  compareGitFiles(workspace);
  return ended;
}
