import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { SharedByRun } from "../../loop/store/carried.ts";
import { NO_LIMIT, NOTHING_SPENT } from "../../session/budget.ts";
import { SHARE_EXPIRES_MS } from "../ledger.ts";
import { type Amount, type Briefing, type News, type RunMemo, type Share, timingOf } from "../protocol.ts";
import { ignoreNotFound, isOpen } from "../status.ts";
import type { Lease } from "./lease.ts";

const RENEW_MS = SHARE_EXPIRES_MS / 3;

const ANSWER_WAITS_MS = [100, 200, 400, 800, 1500, 3000, 3000, 3000, 3000, 5000];

/** Returns undefined if the run has closed. Reading a memo needs no worker, and Temporal Cloud does not bill it. */
async function readMemo(lease: Lease): Promise<Partial<RunMemo> | undefined> {
  const found = await lease.askRun((run) => run.describe().catch(ignoreNotFound));
  return found && isOpen(found) ? (found.memo ?? {}) : undefined;
}

const readBriefing = (lease: Lease): Promise<Briefing> => lease.askRun((run) => run.query("briefing", lease.job.index));

/** What a worker knows of its repository's run. It watches the run's memo, and asks the run only after a change. */
export class RunLink {
  private share?: Share;
  private ask: string = randomUUID();
  private renewAt = 0;
  private polledAt = Date.now();

  private constructor(
    private readonly lease: Lease,
    private memo: Partial<RunMemo>,
    public briefing: Briefing,
  ) {}

  /** Returns undefined if the run has closed. */
  static async open(lease: Lease): Promise<RunLink | undefined> {
    const memo = await readMemo(lease);
    return memo && new RunLink(lease, memo, await readBriefing(lease));
  }

  /**
   * The loop gets the run's whole limits. So that it stops at the end of its share, it is told that other loops have
   * spent all the rest.
   */
  get forLoop(): SharedByRun {
    const { hints } = this.briefing;
    if (!this.share) return { hints, others: NOTHING_SPENT };
    const { limits, from, size } = this.share;
    const { maxActions = NO_LIMIT, maxCostUsd = NO_LIMIT } = limits;
    const rest = (of: keyof Amount, limit: number): number =>
      limit === NO_LIMIT ? 0 : limit - from[of] - (size?.[of] ?? 0);
    return {
      hints,
      limits: { enabled: true, maxActions, maxCostUsd },
      others: { ...NOTHING_SPENT, actions: rest("actions", maxActions), costUsd: rest("costUsd", maxCostUsd) },
    };
  }

  /** Learns of a stop, a hint or new limits, and asks for the next share before this one is used up. */
  async refresh(): Promise<void> {
    if (Date.now() - this.polledAt >= timingOf(this.lease.job).pollMs) await this.poll();
    if (this.briefing.limits && this.needsShare()) await this.takeShare();
  }

  /** Waits while other loops hold what is left of the run's budget. Returns whether this loop has got a share. */
  async awaitShare(): Promise<boolean> {
    const { lease } = this;
    if (!this.briefing.limits) return false;
    await lease.withRetries(() => this.takeShare());
    while (!this.share?.size && this.share?.budget === "shared out" && !this.briefing.isStopped) {
      lease.show("queued", "It waits for a share of the run's budget.");
      await sleep(timingOf(lease.job).pollMs, undefined, { signal: lease.signal });
      await this.refresh().catch(() => {});
    }
    lease.show("setting_up");
    return this.share?.size !== undefined;
  }

  /** Call this after an error. The repository's workflow returns the share too, but only after the last retry. */
  async returnShare(): Promise<void> {
    if (this.share) await this.lease.askRun((run) => run.signal("news", this.news()));
  }

  private news(): News {
    return { index: this.lease.job.index, spent: this.lease.kept.standing.spent };
  }

  private async poll(): Promise<void> {
    this.polledAt = Date.now();
    const memo = await readMemo(this.lease);
    if (!memo || memo.isStopped || memo.stopped?.includes(this.lease.job.index)) {
      this.briefing.isStopped = true;
      return;
    }
    if (memo.hinted !== this.memo.hinted || !isDeepStrictEqual(memo.limits, this.memo.limits))
      this.briefing = await readBriefing(this.lease);
    this.memo = memo;
  }

  private needsShare(): boolean {
    const { share, memo } = this;
    if (!share || Date.now() >= this.renewAt || !isDeepStrictEqual(share.limits, this.briefing.limits)) return true;
    const { size, from, budget } = share;
    if (!size) return budget !== memo.budget;
    const { spent } = this.lease.kept.standing;
    const isHalfUsed = (of: keyof Amount): boolean => size[of] > 0 && spent[of] - from[of] >= size[of] / 2;
    return memo.budget === "free" && (isHalfUsed("actions") || isHalfUsed("costUsd"));
  }

  /** If the answer is lost, the run may still have granted a share. So the worker asks until it has an answer. */
  private async takeShare(): Promise<void> {
    const { lease, ask } = this;
    this.renewAt = 0;
    await lease.askRun((run) => run.signal("news", { ...this.news(), ask }));
    for (const wait of ANSWER_WAITS_MS) {
      await sleep(wait, undefined, { signal: lease.signal });
      const { share } = await lease.readOwnMemo();
      if (share?.ask !== ask) continue;
      this.share = share;
      this.ask = randomUUID();
      this.renewAt = Date.now() + RENEW_MS;
      this.briefing.limits = share.limits;
      this.memo.budget = share.budget;
      return;
    }
    throw new Error("The run has not answered a request for a share of its budget.");
  }
}
