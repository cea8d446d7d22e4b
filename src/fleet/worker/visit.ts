import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Reply } from "../../base/message.ts";
import { orNothing, Problem } from "../../base/problem.ts";
import { send } from "../../commands/send.ts";
import { GitProblem } from "../../git/git.ts";
import { findRepository, type Repository } from "../../git/repository.ts";
import { push } from "../../git/worktrees.ts";
import type { Command } from "../../loop/command.ts";
import type { Step } from "../../loop/plan/steps.ts";
import type { Snapshot } from "../../loop/report/status.ts";
import { isResting } from "../../loop/store/store.ts";
import { type CliDriverOptions, withCliDriver } from "../../opencode/cli-driver.ts";
import { NO_LIMIT, type Override } from "../../session/budget.ts";
import type { Ticket } from "../../tickets/context.ts";
import { loopOf } from "../../tickets/store.ts";
import { Workspace } from "../../workspace/workspace.ts";
import { type Checkpoint, inPhase, type RunUpdate, timingOf } from "../protocol.ts";
import { remoteTip } from "./branch.ts";
import { checkpointOf } from "./checkpoint.ts";
import type { Lease } from "./lease.ts";

const LOOK_MS = 200;
const ASK_MS = 1000;

const lastCommit = (steps: Step[] = []): string | undefined => steps.findLast(({ commit }) => commit)?.commit;

/** A limit that the run leaves out is off. */
export const limitsOf = ({ limits }: RunUpdate): Override | undefined =>
  limits && { enabled: true, maxActions: limits.maxActions ?? NO_LIMIT, maxCostUsd: limits.maxCostUsd ?? NO_LIMIT };

/** The commands that bring the loop up to date with the run's hints, limits and spending. */
function commandsFor({ context: { task, spending } }: Snapshot, briefing: RunUpdate): Command[] {
  const limits = limitsOf(briefing);
  const { others } = briefing;
  const isKnown = isDeepStrictEqual([limits, { others }], [spending.override, spending.shared]);
  return [
    ...briefing.hints.slice(task.hints.length).map((text) => ({ type: "hint", text }) as const),
    ...(limits && !isKnown ? [{ type: "share", limits, others } as const] : []),
  ];
}

/** A background loop in a worker's clone. Each committed step is stored in Temporal, and then pushed. */
export class Visit {
  /** The loop's last snapshot, and in `rest` the checkpoint made from that snapshot. */
  snapshot?: Snapshot;
  rest?: Checkpoint;
  workspace?: Workspace;
  /** The run has been stopped. */
  isStopped = false;
  /** The remote branch's last commit. It differs from `lastStep` if someone else has added a commit. */
  pushed?: string;
  private lastStep?: string;
  private pushing?: Promise<void>;
  private toldSpent?: Checkpoint["standing"]["spent"];

  constructor(
    private readonly lease: Lease,
    readonly checkout: Repository,
    readonly ticket: Ticket,
  ) {
    this.pushed = ticket.carried?.pushed?.tip;
    this.lastStep = lastCommit(ticket.carried?.progress?.plan.steps);
  }

  /** Sends a command, and waits until the loop waits or ends. Pauses the loop if the lease ends or a push fails. */
  async runTicket(command: Command, options: Pick<CliDriverOptions, "model" | "yes">): Promise<void> {
    const over = new AbortController();
    const ending = AbortSignal.any([over.signal, this.lease.signal]);
    const answered = this.send(command, ending, options).then((reply) => {
      const wasCutShort = ending.aborted;
      over.abort();
      return wasCutShort ? undefined : reply;
    });
    try {
      await Promise.race([this.keepPushing(ending), this.keepInformed(ending)]);
    } finally {
      over.abort();
      await answered;
      await this.pushing?.catch(() => {});
    }
    await this.catchUp();
    // The worker takes its next repository at once, and that must know all that this one has spent.
    if (this.toldSpent) await this.lease.tellSpending().catch(() => {});
    const reply = await answered;
    if (reply?.outcome === "refused") throw new Problem(reply.text);
  }

  private send(
    command: Command,
    signal: AbortSignal,
    options?: Pick<CliDriverOptions, "model" | "yes">,
  ): Promise<Reply> {
    const { dir } = this.checkout;
    return withCliDriver({ checkout: dir, isDisposable: true, ...options }, (driver) =>
      send({ dir, loop: this.ticket.name }, command, { driver, signal }),
    );
  }

  private async keepPushing(ending: AbortSignal): Promise<void> {
    for (; !ending.aborted; await sleep(LOOK_MS)) {
      this.pushing = this.catchUp();
      await this.pushing;
    }
  }

  /** Errors are ignored, because Temporal may be down for a moment. If it stays down, the lease ends. */
  private async keepInformed(ending: AbortSignal): Promise<void> {
    for (; !ending.aborted && !this.isStopped; await sleep(ASK_MS)) await this.inform().catch(() => {});
  }

  private async inform(): Promise<void> {
    const briefing = await this.lease.briefing();
    const { snapshot, workspace } = this;
    const { spent } = this.lease.kept.standing;
    this.isStopped = briefing.isStopped;
    if (briefing.limits && !isDeepStrictEqual(spent, this.toldSpent)) await this.lease.tellSpending();
    this.toldSpent = briefing.limits && spent;
    if (!snapshot || !workspace || isResting(snapshot)) return;
    for (const command of commandsFor(snapshot, briefing)) await this.send(command, this.lease.signal);
  }

  private async catchUp(): Promise<void> {
    // The agent can damage the state file, and the loop then writes it again.
    const snapshot = orNothing(() => loopOf(this.checkout, this.ticket));
    if (!snapshot || isDeepStrictEqual(snapshot, this.snapshot) || !existsSync(this.ticket.dir)) return;
    this.workspace ??= new Workspace((await findRepository(this.ticket.dir)) as Repository, snapshot.context.id);
    await this.keep(snapshot, this.workspace);
    const commit = lastCommit(snapshot.context.plan.steps);
    if (commit && commit !== this.lastStep) {
      await this.push(commit);
      await this.keep(snapshot, this.workspace);
    }
    this.snapshot = snapshot;
  }

  /** Heartbeats keep the old phase. Only the activity's result may say "paused" or "done", after the last push. */
  private async keep(snapshot: Snapshot, workspace: Workspace): Promise<void> {
    const kept = await this.lease.masked(checkpointOf(snapshot, workspace, this.lastStep), workspace);
    this.rest = kept;
    this.lease.kept = isResting(snapshot) ? inPhase(kept, this.lease.kept.standing.phase) : kept;
  }

  /** Stores the checkpoint first, so that every pushed step has a record. That also proves that the lease is valid. */
  private async push(commit: string, [wait, ...later] = timingOf(this.lease.job).pushMs): Promise<void> {
    const { branch } = this.ticket;
    await this.lease.confirm();
    try {
      // Push to the URL, not to `origin`, because the loop would report a remote-tracking branch that moved.
      await push(this.checkout, this.lease.job.url, branch, commit);
    } catch (error) {
      const tip = await remoteTip(this.checkout, branch);
      if (tip !== undefined && tip !== (this.pushed ?? "") && tip !== commit)
        throw new GitProblem(`Someone else has moved ${branch}.`);
      // Another worker would pay for the step again, and be refused again.
      if (wait === undefined) throw new Problem((error as Error).message);
      await sleep(wait);
      return this.push(commit, later);
    }
    this.pushed = this.lastStep = commit;
  }
}
