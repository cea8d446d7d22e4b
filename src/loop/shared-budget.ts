import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { processWide } from "../base/process-wide.ts";
import { addSpent, NOTHING_SPENT, Spent } from "../session/budget.ts";
import type { LoopContext } from "./context.ts";
import type { Loop } from "./loop.ts";

/** A queue whose loops share one budget. `spent` is what each loop had spent when the queue started, by name. */
export const Queue = z.object({ id: z.string(), spent: z.record(z.string(), Spent) });
export type Queue = z.output<typeof Queue>;

interface Pool {
  spent: Map<string, Spent>;
  members: Map<string, Loop>;
}

/** A queue's loops run in one OpenCode process, each in its own plugin instance. */
const pools = processWide("budgets", new Map<string, Pool>());

function poolOf({ id, spent }: Queue): Pool {
  const pool = pools.get(id) ?? { spent: new Map(Object.entries(spent)), members: new Map<string, Loop>() };
  pools.set(id, pool);
  return pool;
}

/** What the queue's other loops have spent. */
export const sharedWith = (queue: Queue, name = ""): LoopContext["spending"]["shared"] => ({
  others: [...poolOf(queue).spent]
    .flatMap(([each, spent]) => (each === name ? [] : spent))
    .reduce(addSpent, NOTHING_SPENT),
});

function tell(queue: Queue, name: string, loop: Loop): void {
  const shared = sharedWith(queue, name);
  if (!isDeepStrictEqual(shared, loop.snapshot.context.spending.shared)) loop.send({ type: "shared", shared });
}

/** Adds the loop to the queue's budget. From then on, each loop is told what the others spend. */
export function shareBudget(loop: Loop, queue: Queue): void {
  const pool = poolOf(queue);
  const name = loop.snapshot.context.task.background?.name ?? "";
  if (pool.members.get(name) !== loop)
    loop.on("changed", ({ context: { spending } }) => {
      if (isDeepStrictEqual(spending.spent, pool.spent.get(name))) return;
      pool.spent.set(name, spending.spent);
      for (const [each, other] of pool.members) {
        if (other.snapshot.status !== "active") pool.members.delete(each);
        else if (other.snapshot.hasTag("running")) tell(queue, each, other);
      }
    });
  pool.members.set(name, loop);
  tell(queue, name, loop);
}
