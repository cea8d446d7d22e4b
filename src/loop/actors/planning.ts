import { existsSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { FILES, readTyped } from "../../base/files.ts";
import { union, without } from "../../base/lists.ts";
import { orProblem, Problem } from "../../base/problem.ts";
import { some } from "../../base/text.ts";
import { writeText } from "../../base/write.ts";
import { type Check, gatherChecks } from "../../checks/find.ts";
import { findSetup } from "../../checks/setup.ts";
import { requireGit } from "../../git/repository.ts";
import { changedPaths } from "../../git/trees.ts";
import { requireSandbox } from "../../sandbox/probe.ts";
import { countTestFiles } from "../../verify/protections.ts";
import { mask } from "../../verify/secrets.ts";
import { departure } from "../../workspace/history.ts";
import { changedProtected, readProtected } from "../../workspace/protected.ts";
import { adoptApproved, whoseChanges } from "../../workspace/user-edits.ts";
import { type LoopContext, NO_WORK } from "../context.ts";
import { actor, HANDS_OVER } from "../contracts.ts";
import { laterVerdictsOf } from "../ending.ts";
import type { Environment } from "../environment.ts";
import { badChecks, badTitle, flawOf, flawOfDraft } from "../plan/flaws.ts";
import { describeProposal, type Proposed } from "../plan/proposal.ts";
import { fencedPlan, parsePlan } from "../plan/read/markdown.ts";
import { isFinished, mergeSteps, type Plan } from "../plan/steps.ts";
import { writePlan } from "../plan/write.ts";
import { handBack } from "./owning.ts";
import { endLeftovers } from "./turns.ts";

const NO_ARCHITECTURE = `${FILES.architecture} is missing.`;

const titlesOf = ({ steps }: Pick<Plan, "steps">): string[] => steps.map(({ title }) => title);

/** The plan that the turn submitted, by the tool or in a fenced block. Nothing, if an earlier plan still stands. */
async function draftOf(
  { sessions, workspace }: Environment,
  { task, plan: { draft, steps, given } }: LoopContext,
): Promise<Plan | undefined> {
  const fenced = draft ? undefined : fencedPlan(await sessions.host.turnText(task.session));
  const plan = fenced === undefined ? draft : parsePlan("The fenced plan", fenced);
  if (!plan && steps.length === 0) throw new Problem("No plan was submitted.");
  // A mistake in the user's own plan is not sent to the agent. The proposal tells the user about it.
  const flaw = plan && !given && (await flawOfDraft(plan, workspace.dir, task.config));
  if (flaw) throw new Problem(flaw);
  return plan;
}

export const readDraft = actor({
  needs: ["specified"],
  outcomes: {
    usable: { writes: ["plan"] },
    /** A commit hook refuses a title. It may refuse all titles, so the plan stands if the agent cannot fix that. */
    improvable: { writes: ["plan"] },
    unusable: { writes: ["plan"] },
  },
  async run(environment, context, signal) {
    const { dir, repository } = environment.workspace;
    const plan = await orProblem(() => draftOf(environment, context));
    if (plan instanceof Problem)
      return { outcome: "unusable", patch: { plan: { complaint: plan.message, draft: undefined } } };
    // ARCHITECTURE.md is asked for once. A plan is useful without it, and the proposal says that it is missing.
    const wasAsked = context.plan.complaint === NO_ARCHITECTURE || context.plan.steps.length > 0;
    if (!existsSync(join(dir, FILES.architecture)) && plan && !wasAsked)
      return { outcome: "unusable", patch: { plan: { complaint: NO_ARCHITECTURE, draft: plan } } };
    // The agent's tool has no place for what the user's file said besides its steps.
    const whole = plan && { ...plan, context: plan.context ?? context.plan.context };
    if (whole) writeText(join(dir, FILES.plan), writePlan(whole));
    const read = whole && { ...whole, steps: mergeSteps([], whole) };
    const complaint = plan && !context.plan.given ? await badTitle(titlesOf(plan), repository, signal) : undefined;
    return {
      outcome: complaint ? "improvable" : "usable",
      patch: { plan: { ...read, draft: undefined, complaint, given: false } },
    };
  },
});

/** What an approval would approve: the config and the plan file as they stand. */
async function readProposed({ workspace: { dir }, readConfig }: Environment, context: LoopContext): Promise<Proposed> {
  const { steps } = context.plan;
  const file = join(dir, FILES.plan);
  if (!existsSync(file)) writeText(file, writePlan({ ...context.plan, steps: steps.filter(({ added }) => !added) }));
  const config = readConfig();
  const checks = await gatherChecks(dir, config, context.task.config.checks ? [] : context.baseline.checks);
  const plan = parsePlan(
    FILES.plan,
    readTyped(file, Number.POSITIVE_INFINITY) ?? "",
    steps.filter(isFinished).map(({ title }) => title),
  );
  const flaw = flawOf(plan, checks.length > 0);
  if (flaw) throw new Problem(`${FILES.plan}: ${flaw}`);
  return {
    config,
    checks,
    setup: config.setup ?? findSetup(dir),
    sandbox: await requireSandbox(config.sandbox),
    steps: mergeSteps(steps, plan),
    baseline: plan.baseline,
    context: plan.context,
  };
}

/** Likely problems with the plan, which the user may approve anyway. */
async function warningsOf({ workspace }: Environment, { steps }: Proposed, signal: AbortSignal): Promise<string[]> {
  const open = steps.filter((step) => !isFinished(step) && !step.added);
  const title = await badTitle(titlesOf({ steps: open }), workspace.repository, signal);
  const checks = badChecks(
    steps.map((step) => (open.includes(step) ? step : { title: step.title })),
    workspace.dir,
  );
  return title ? [...checks, await mask(title, workspace)] : checks;
}

/** The files that the agent changed during planning, although it should not have. */
async function strayChanges(
  { workspace }: Environment,
  { plan, workspace: state }: LoopContext,
  agents: string[],
  tree: string,
): Promise<string[]> {
  if (plan.approved) return [];
  const { repository, dir } = workspace;
  const own = [FILES.plan, ...(plan.hadArchitecture ? [] : [FILES.architecture])].map(
    (path) => repository.prefix + path,
  );
  const settings = without(
    changedProtected(dir, state.protectedFiles).map((path) => repository.prefix + path),
    own,
  );
  const since = plan.opening ? await changedPaths(repository, plan.opening, tree) : agents;
  return union(settings, without(agents, [...own, ...without(agents, since)]));
}

export const propose = actor({
  outcomes: {
    plan_only: { writes: ["plan", "workspace", "step"], ...HANDS_OVER, ensures: ["user_has_files", "nothing_unread"] },
    more: { writes: ["plan", "workspace", "step"], ...HANDS_OVER },
  },
  async run(environment, context, signal) {
    const { workspace } = environment;
    await endLeftovers(environment, context);
    const { patch } = await handBack(environment, context);
    const now = await workspace.snapshot();
    const proposed = await orProblem(() => readProposed(environment, context));
    const whose = await whoseChanges(workspace, patch.workspace, now);
    const stray = await strayChanges(environment, context, whose.agents, now.tree);
    const changes = [
      ...(context.task.warning && !context.plan.approved ? [context.task.warning] : []),
      ...context.plan.changes,
      ...(stray.length > 0 ? [`Changed during planning: ${some(stray, 20)}.`] : []),
    ];
    const missing = existsSync(join(workspace.dir, FILES.architecture)) ? [] : [NO_ARCHITECTURE];
    const text =
      proposed instanceof Problem
        ? `The plan cannot be approved as it stands. ${proposed.message}`
        : describeProposal(
            context,
            proposed,
            {
              ...now,
              ...whose,
              ...workspace.repository,
              background: workspace.background,
              uncopied: workspace.record.facts.uncopied,
              testFiles: await countTestFiles(workspace.repository, now.tree),
            },
            [...changes, ...missing, ...(await warningsOf(environment, proposed, signal)), ...patch.workspace.notes],
          );
    const needsReading = proposed instanceof Problem || changes.length > 0;
    return {
      outcome: needsReading ? "more" : "plan_only",
      patch: { ...patch, plan: { proposal: { text, needsReading }, complaint: undefined } },
    };
  },
});

export const readApproved = actor({
  outcomes: { read: { writes: ["task", "plan", "baseline", "workspace", "step"] } },
  async run(environment, context) {
    const { workspace } = environment;
    const { config, checks, setup: _setup, sandbox: _sandbox, ...plan } = await readProposed(environment, context);
    const commandOf = (among: Check[], name: string): string | undefined =>
      among.find((check) => check.name === name)?.command;
    const { results: before, checks: earlier } = context.baseline;
    const results =
      before &&
      Object.fromEntries(
        Object.entries(before).filter(([name]) => commandOf(checks, name) === commandOf(earlier, name)),
      );
    const protectedFiles = readProtected(workspace.dir);
    const paths = Object.keys(protectedFiles).map((path) => workspace.repository.prefix + path);
    const state = { ...(await adoptApproved(workspace, context.workspace, paths)), protectedFiles };
    return {
      outcome: "read",
      patch: {
        task: { config },
        plan,
        baseline: { checks, results },
        workspace: state,
        step: { checks: NO_WORK.checks },
      },
    };
  },
});

export const findEdits = actor({
  outcomes: { changed: { writes: ["plan"] }, unchanged: { writes: ["plan", "task", "workspace"] } },
  async run({ workspace, readConfig }, context) {
    const { plan, workspace: state } = context;
    // The gate has judged any amend or rebase since the loop's end.
    const head = laterVerdictsOf(context).at(-1)?.tip ?? state.head;
    await requireGit(workspace.dir);
    const edited = plan.approved ? changedProtected(workspace.dir, state.protectedFiles) : [];
    const left = plan.approved && (await departure(workspace, { ...state, head }, await workspace.snapshot()));
    // In the user's checkout, the agent can write both the config and the plugin's options.
    const hasOtherSandbox =
      !workspace.background &&
      edited.length === 0 &&
      !isDeepStrictEqual(readConfig().sandbox, context.task.config.sandbox);
    const changes = [
      ...(hasOtherSandbox ? ['The setting "sandbox" has changed.'] : []),
      ...(left ? [left] : []),
      ...(edited.length > 0 ? [`Changed during the pause: ${edited.join(", ")}.`] : []),
    ];
    if (changes.length > 0) return { outcome: "changed", patch: { plan: { changes } } };
    // A loop that was rebuilt from its steps protects nothing yet.
    const protectedFiles = { ...readProtected(workspace.dir), ...state.protectedFiles };
    return {
      outcome: "unchanged",
      patch: { plan: { changes }, task: { config: readConfig() }, workspace: { protectedFiles } },
    };
  },
});
