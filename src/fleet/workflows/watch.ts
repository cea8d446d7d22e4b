import {
  CancellationScope,
  condition,
  defineSignal,
  getExternalWorkflowHandle,
  setHandler,
} from "@temporalio/workflow";
import { inBatches } from "../../base/lists.ts";
import { type Answer, repositoryId } from "../protocol.ts";

const BATCH = 50;

const STOP: Answer = { type: "stop", waits: 0 };

/**
 * Stops a run's repositories if the run is terminated or cancelled, or fails. Temporal then cancels this child of the
 * run. The repositories cannot be such children themselves, because Temporal cancels them at each `continueAsNew` too.
 */
export async function loopcraftWatch(name: string, count: number): Promise<void> {
  let isDismissed = false;
  setHandler(defineSignal("dismiss"), () => {
    isDismissed = true;
  });
  await condition(() => isDismissed).catch(() => {});
  if (isDismissed) return;
  const ids = Array.from({ length: count }, (_, index) => repositoryId(name, index));
  await CancellationScope.nonCancellable(async () => {
    // The signal fails for a repository that has ended or never began.
    for (const batch of inBatches(ids, BATCH))
      await Promise.allSettled(batch.map((id) => getExternalWorkflowHandle(id).signal("answer", STOP)));
  });
}
