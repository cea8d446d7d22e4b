import { Client, Connection } from "@temporalio/client";
import { type ClientConnectConfig, loadClientConnectConfig } from "@temporalio/envconfig";
import { keepLoopbackOffProxy } from "../base/loopback.ts";
import { messageOf, Problem } from "../base/problem.ts";
import { TASK_QUEUE } from "./protocol.ts";

const CONNECT_MS = 5000;

/** A live worker polls at least once a minute, but Temporal keeps listing a dead worker for five minutes. */
const POLL_MS = 75_000;

/** Connects to the server that Temporal's own environment variables and profiles name. */
export async function connect(): Promise<{ client: Client; config: ClientConnectConfig }> {
  keepLoopbackOffProxy();
  const config = loadClientConnectConfig();
  const { connectionOptions, namespace = "default" } = config;
  const address = connectionOptions.address ?? "localhost:7233";
  try {
    const connection = await Connection.connect({ ...connectionOptions, address, connectTimeout: CONNECT_MS });
    await connection.workflowService.describeNamespace({ namespace });
    return { client: new Client({ connection, namespace }), config };
  } catch (error) {
    throw new Problem(
      `Temporal at ${address} cannot be used: ${messageOf(error)}\nSet TEMPORAL_ADDRESS and TEMPORAL_NAMESPACE, or start one with \`temporal server start-dev\`.`,
    );
  }
}

export async function hasWorker({ workflowService, options: { namespace } }: Client): Promise<boolean> {
  const { pollers } = await workflowService.describeTaskQueue({ namespace, taskQueue: { name: TASK_QUEUE } });
  return pollers.some(({ lastAccessTime }) => Date.now() - 1000 * Number(lastAccessTime?.seconds) < POLL_MS);
}
