import { type Client, defaultPayloadConverter } from "@temporalio/client";
import { applyCommand, applyNews } from "./ledger.ts";
import { type Checkpoint, type FleetRun, runId } from "./protocol.ts";

// What is too large for a memo is read from a workflow's history.

type Payloads = { payloads?: Parameters<typeof defaultPayloadConverter.fromPayload>[0][] | null } | null | undefined;

const firstOf = <T>(given: Payloads): T => defaultPayloadConverter.fromPayload<T>(given?.payloads?.[0] ?? {});

/** The input of the run's latest history, with the commands and the news that the run has got since. */
export async function readRun(client: Client, name: string): Promise<FleetRun> {
  const { events } = await client.workflow.getHandle(runId(name)).fetchHistory();
  const run = firstOf<FleetRun>(events?.[0]?.workflowExecutionStartedEventAttributes?.input);
  for (const { workflowExecutionSignaledEventAttributes: signal } of events ?? []) {
    if (signal?.signalName === "command") applyCommand(run, firstOf(signal.input));
    if (signal?.signalName === "news") applyNews(run, firstOf(signal.input));
  }
  return run;
}

/** The checkpoint with which a repository's last activity has returned, failed or timed out. */
export async function lastCheckpointOf(client: Client, workflowId: string): Promise<Checkpoint | undefined> {
  const { events } = await client.workflow.getHandle(workflowId).fetchHistory();
  const last = events
    ?.map(
      (event) =>
        event.activityTaskCompletedEventAttributes?.result ??
        event.activityTaskFailedEventAttributes?.failure?.applicationFailureInfo?.details ??
        event.activityTaskTimedOutEventAttributes?.failure?.timeoutFailureInfo?.lastHeartbeatDetails,
    )
    .findLast((each) => each?.payloads?.length);
  return last ? firstOf(last) : undefined;
}
