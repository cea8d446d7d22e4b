import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { messageOf, orNothing, Problem } from "../../base/problem.ts";
import { lines } from "../../base/text.ts";
import { GitProblem } from "../../git/git.ts";
import { hasOwnPrePush, readHooks } from "../../git/hooks.ts";
import { existingTrees } from "../../git/kept-trees.ts";
import { findRepository, type Repository } from "../../git/repository.ts";
import { updateFiles } from "../../git/restore.ts";
import { push } from "../../git/worktrees.ts";
import type { Step } from "../../loop/plan/steps.ts";
import { phaseOf, type Snapshot } from "../../loop/report/status.ts";
import { unfinishedOf } from "../../loop/store/carry.ts";
import { isResting } from "../../loop/store/store.ts";
import type { Ticket } from "../../tickets/context.ts";
import { whileRunningGit } from "../../tickets/sandbox.ts";
import { loopOf } from "../../tickets/store.ts";
import { noteOwnPush } from "../../workspace/pushes.ts";
import { Workspace } from "../../workspace/workspace.ts";
import { bytesOf, type Checkpoint, inPhase, type Unpushed } from "../protocol.ts";
import { isMovedByOthers, knownTip } from "./branch.ts";
import { pack } from "./bundle.ts";
import { checkpointOf, LastingProblem, MAX_BYTES } from "./checkpoint.ts";
import type { Lease } from "./lease.ts";

const lastCommit = (steps: Step[] = []): string | undefined => steps.findLast(({ commit }) => commit)?.commit;

/** A loop as it was last read. */
export interface Recorded {
  snapshot: Snapshot;
  workspace: Workspace;
  /** Unlike the lease's checkpoint, this one has the loop's true phase. */
  checkpoint: Checkpoint;
  lastPushed?: string;
}

/** Makes a loop's progress outlast its clone: it is stored in the lease's checkpoint, and its commits are pushed. */
export class Recorder {
  last?: Recorded;
  private lastCommitted?: string;
  /** A Problem says why the work that is not pushed could not be stored. */
  private unpushed?: Unpushed | Problem;
  /** The loop's `pre-push` hook would see the agent's next step half done, so the push waits until the loop rests. */
  private pushesAtRest = false;

  /** `head` is the branch's last commit. It is not a step's if someone else has added a commit. */
  constructor(
    private readonly lease: Lease,
    private readonly checkout: Repository,
    private readonly ticket: Ticket,
    private head: string,
    private lastPushed: string | undefined,
  ) {
    this.lastCommitted = lastCommit(ticket.carried?.progress?.plan.steps);
    this.unpushed = lease.kept.unpushed;
  }

  /** Runs the loop. However that ends, its work is afterwards pushed or in the lease's checkpoint. */
  async during(runLoop: () => Promise<void>): Promise<void> {
    try {
      await runLoop().catch(async (error: unknown) => {
        await this.finish(false);
        throw error;
      });
      await this.finish(true);
    } catch (error) {
      // Another visit would pay again for the steps that were neither pushed nor stored, and might fail again.
      const { unpushed } = this;
      if (unpushed instanceof Problem && this.isAhead())
        throw new LastingProblem(lines(messageOf(error), unpushed.message));
      throw error;
    }
  }

  /** Reads the loop's state. A new step can be pushed only after this has recorded it. */
  async record(): Promise<void> {
    // The agent can damage the state file, and the loop then writes it again.
    const snapshot = orNothing(() => loopOf(this.checkout, this.ticket));
    const isKnown = this.lastPushed === this.last?.lastPushed && isDeepStrictEqual(snapshot, this.last?.snapshot);
    if (!snapshot || isKnown || !existsSync(this.ticket.dir)) return;
    const workspace =
      this.last?.workspace ?? new Workspace((await findRepository(this.ticket.dir)) as Repository, snapshot.context.id);
    const commit = lastCommit(snapshot.context.plan.steps);
    const isNew = commit !== undefined && commit !== this.lastCommitted;
    if (isNew || !this.last) this.pushesAtRest ||= hasOwnPrePush(await readHooks(workspace.repository));
    if (isNew) {
      this.head = commit;
      this.unpushed = this.pushesAtRest ? await this.packed(workspace) : undefined;
    }
    await this.keep(snapshot, workspace);
    this.lastCommitted = commit;
  }

  async pushWhileRunning(): Promise<void> {
    if (!this.pushesAtRest) await this.pushSteps();
  }

  /** Once the loop has come to rest: pushes its steps, if `mayPush`, and stores all the work that is left. */
  private async finish(mayPush: boolean): Promise<void> {
    await this.record();
    if (!this.last) return;
    const { snapshot, workspace } = this.last;
    const { tree } = await this.confined(() => workspace.snapshot());
    try {
      if (mayPush && this.pushesAtRest && this.isAhead())
        await this.confined(() => updateFiles(workspace.repository, { from: tree, to: this.head }));
      if (mayPush) await this.pushSteps();
    } finally {
      const isAllPushed = phaseOf(snapshot.value) === "done" && !this.isAhead();
      const hasWork = snapshot.context.plan.approved && !isAllPushed;
      this.unpushed = hasWork ? await this.packed(workspace, { snapshot, tree }) : undefined;
      await this.keep(snapshot, workspace);
    }
  }

  private isAhead(): boolean {
    return this.lastCommitted !== this.lastPushed;
  }

  private confined<T>(work: () => Promise<T>): Promise<T> {
    return whileRunningGit(this.checkout, this.ticket, work);
  }

  /** The trees of the step's failed attempts go along, since the inspector guards the tests that failed in them. */
  private async packed(workspace: Workspace, open?: { snapshot: Snapshot; tree: string }): Promise<Unpushed | Problem> {
    const { checkout, lease, head } = this;
    const unfinished = open && (await lease.masked(unfinishedOf(open.snapshot.context), workspace));
    const failed = await existingTrees(checkout, unfinished?.work.failed.map(({ tree }) => tree) ?? []);
    const rest = { head, remote: await knownTip(checkout, this.ticket.branch), unfinished };
    const room = MAX_BYTES - bytesOf({ ...lease.kept, unpushed: { ...rest, bundle: "" } });
    const bundle = await pack(lease, workspace, { head, trees: open ? [...failed, open.tree] : [] }, room);
    return bundle instanceof Problem ? bundle : { ...rest, bundle };
  }

  /** Heartbeats keep the old phase. Only the activity's result may say "paused" or "done", after the last push. */
  private async keep(snapshot: Snapshot, workspace: Workspace): Promise<void> {
    const { lease, unpushed, lastPushed } = this;
    const checkpoint = await lease.masked(checkpointOf(snapshot, workspace, lastPushed), workspace);
    const { standing } = checkpoint;
    if (unpushed instanceof Problem) standing.message = standing.message && lines(standing.message, unpushed.message);
    else checkpoint.unpushed = unpushed;
    this.last = { snapshot, workspace, checkpoint, lastPushed };
    lease.kept = isResting(snapshot) ? inPhase(checkpoint, lease.kept.standing.phase) : checkpoint;
  }

  /** Stores the checkpoint first, so that every pushed step has a record. That also proves that the lease is valid. */
  private async pushSteps(): Promise<void> {
    const { checkout, lease, lastCommitted: commit, last } = this;
    const { branch } = this.ticket;
    if (!last || !commit || !this.isAhead()) return;
    noteOwnPush(checkout, commit);
    const isPushed = await lease.withRetries(async () => {
      await lease.confirm();
      try {
        await this.confined(() => push(last.workspace.repository, "origin", branch, commit));
        return true;
      } catch (error) {
        if (await isMovedByOthers(checkout, branch, commit)) return false;
        throw error;
      }
    });
    if (!isPushed) throw new GitProblem(`Someone else has moved ${branch}.`);
    this.lastPushed = commit;
  }
}
