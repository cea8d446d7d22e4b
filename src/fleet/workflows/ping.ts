import { ApplicationFailure, getExternalWorkflowHandle, sleep } from "@temporalio/workflow";
import { applyNews } from "../ledger.ts";
import { type FleetRun, repositoryId, timingOf } from "../protocol.ts";

/** Temporal allows a workflow 10,000 signals, and a repository may wait for the user for months. */
const MAX_WAIT_MS = 3_600_000;

/** The repository ignores the signal. Only whether Temporal can deliver it matters. */
const isClosed = (run: FleetRun, index: number): Promise<boolean> =>
  getExternalWorkflowHandle(repositoryId(run.name, index))
    .signal("ping")
    .then(
      () => false,
      (error) => error instanceof ApplicationFailure && error.type === "ExternalWorkflowExecutionNotFound",
    );

/**
 * Notices when a repository from an earlier history has been terminated, since Temporal does not tell the run.
 * While one repository is open the run cannot end, and while one is active it will make room for another. So a round
 * stops at the first open repository of each kind, and costs two signals however long the list is.
 */
export async function pingRepositories(run: FleetRun, indexes: number[]): Promise<void> {
  for (let ms = timingOf(run).pollMs; indexes.some((index) => run.open[index]); ms = Math.min(2 * ms, MAX_WAIT_MS)) {
    await sleep(ms);
    for (const kind of ["active", "waits"])
      for (const index of indexes.filter((each) => run.open[each] === kind)) {
        if (!(await isClosed(run, index))) break;
        // The run has not learnt how the repository ended. `fleet status` reads that from the repository's record.
        applyNews(run, { index, is: "ended" });
      }
  }
}
