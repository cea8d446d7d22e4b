import { sha256 } from "../base/hash.ts";
import { type Config, readConfig } from "../config/config.ts";
import type { Repository } from "../git/repository.ts";
import { checkPlanOf, guardedCommands, stagesOf } from "../loop/change.ts";
import { type LoopContext, patched } from "../loop/context.ts";
import { laterVerdictsOf } from "../loop/ending.ts";
import type { LaterVerdict } from "../loop/later.ts";
import { Loop } from "../loop/loop.ts";
import { MovedOn, stampOf } from "../loop/report/stamp.ts";
import type { Snapshot } from "../loop/report/status.ts";
import { parseState, readStateText } from "../loop/store/state.ts";
import { NO_HOST } from "../session/no-host.ts";
import { Sessions } from "../session/sessions.ts";
import type { Ask, Change, Stage } from "../verify/stage.ts";
import { readStageFiles } from "../verify/stages/stage-files.ts";
import { Workspace } from "../workspace/workspace.ts";
import type { TicketContext } from "./context.ts";
import { requireLoop, requireWorktree } from "./require.ts";
import type { World } from "./world.ts";

// The gate, for a ticket whose loop is not running: what it needs, and how its verdict gets into the loop's state.

/** It is opened for one actor of the ticket's chart. `signal` fires when that actor is cut short. */
export interface TicketGate {
  checkout: Repository;
  ticket: TicketContext;
  signal: AbortSignal;
  loop: Snapshot;
  /** The loop's context, with the checkout's present config and stages. */
  context: LoopContext;
  stages: Stage[];
  tools: { workspace: Workspace; ask: Ask };
  /** A hash of the settings that a verdict on a tree depends on. */
  settings: string;
}

export async function openGate(
  { checkout, driver }: World,
  ticket: TicketContext,
  signal: AbortSignal,
): Promise<TicketGate> {
  const { worktree } = await requireWorktree(checkout, ticket);
  const loop = requireLoop(checkout, ticket);
  const { id, task } = loop.context;
  // Only OpenCode knows the plugin's options, so the loop's stored config stands in for them.
  const config = { ...readConfig(checkout.dir, task.config), ...(task.checks && { checks: task.checks }) };
  const context = patched(loop.context, { task: { config, stages: readStageFiles(checkout.dir) } });
  const ask: Ask = async (question) => {
    const { text } = await driver.ask({ dir: ticket.dir, snapshot: loop }, { type: "review", question }, signal);
    return { kind: "finished", text };
  };
  const settings = sha256(
    JSON.stringify([config.checks, config.setup, context.task.stages, context.tester.spec.tests]),
  );
  const tools = { workspace: new Workspace(worktree, id), ask };
  return { checkout, ticket, signal, loop, context, stages: stagesOf(context), tools, settings };
}

export const loopTrailer = ({ context }: TicketGate): string => `Loopcraft-Loop: ${context.id}`;

type Commits = Pick<Change, "at" | "base" | "tree" | "commit" | "since" | "paths" | "title"> & Partial<Change>;

/** A change that is in commits. `changedByOthers` are the paths that the base has changed meanwhile. */
export function changeOfCommits({ context, tools }: TicketGate, commits: Commits, changedByOthers: string[]): Change {
  const plan = checkPlanOf(context);
  return {
    prefix: tools.workspace.repository.prefix,
    label: commits.at,
    config: context.task.config,
    checkPlan: { ...plan, known: laterVerdictsOf(context).at(-1)?.results ?? plan.known, changedByOthers },
    // Every test is guarded, also one that the loop wrote.
    history: {
      origin: commits.base,
      failed: [],
      complaints: [],
      commands: [...guardedCommands(context), ...plan.own],
      unreachable: [],
      hidden: [],
      mayBeEmpty: true,
    },
    oldTests: [],
    objections: {},
    accepted: [],
    signedOff: context.plan.signedOff,
    goal: context.task.goal,
    spec: context.tester.spec,
    evidence: [],
    ...commits,
  };
}

/** Stores the verdicts with the loop, whose flags, report and `approve` then cover them. This needs no OpenCode. */
export async function storeVerdicts(
  { loop: seen, context, tools: { workspace } }: TicketGate,
  verdicts: LaterVerdict[],
  protectedFiles?: LoopContext["workspace"]["protectedFiles"],
): Promise<void> {
  const text = readStateText(workspace.dir) ?? "";
  const now = parseState(text);
  if (stampOf(now) !== stampOf(seen))
    throw new MovedOn("The loop has changed while its last commits were judged. Try again.");
  const environment = {
    workspace,
    sessions: new Sessions(NO_HOST),
    ownSessions: new Map(),
    prompts: (): string => "",
    readConfig: (): Config => context.task.config,
  };
  const loop = new Loop(environment, now, text);
  loop.start();
  try {
    await loop.interrupt({ type: "judged", verdicts, protectedFiles });
  } finally {
    await loop.close();
  }
}
