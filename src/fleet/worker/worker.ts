import { DefaultLogger, NativeConnection, Runtime, Worker, type WorkerOptions } from "@temporalio/worker";
import { shipped } from "../../base/package.ts";
import { Problem } from "../../base/problem.ts";
import { onPath } from "../../checks/find.ts";
import { connect } from "../connection.ts";
import { type Activities, TASK_QUEUE } from "../protocol.ts";
import { advance } from "./advance.ts";
import { removeAbandoned } from "./clone.ts";
import { secretsOfWorker } from "./secrets.ts";

/** An activity learns of a stop only from the answer to a heartbeat, so heartbeats must be frequent. */
const HEARTBEAT_MS = 2000;

export const workerOptions = (activities: Activities, jobs: number): WorkerOptions => ({
  taskQueue: TASK_QUEUE,
  workflowsPath: shipped("dist", "workflows.js"),
  activities,
  maxConcurrentActivityTaskExecutions: jobs,
  maxHeartbeatThrottleInterval: HEARTBEAT_MS,
  // Temporal first offers a workflow's task to the worker that ran its last task. That worker may be gone.
  stickyQueueScheduleToStartTimeout: "2 seconds",
});

/** Takes repositories until the process gets a signal. Unfinished repositories then go to another worker. */
export async function runWorker(jobs: number, say: (text: string) => void): Promise<void> {
  if (!onPath("git", process.cwd()))
    throw new Problem("git is not on the PATH. Install it, and start the worker again.");
  const { client, config } = await connect();
  const secrets = secretsOfWorker();
  // A repository's code must not get Temporal's credentials, and nobody is there to type a git password.
  for (const name of Object.keys(process.env)) if (name.startsWith("TEMPORAL_")) delete process.env[name];
  process.env.GIT_TERMINAL_PROMPT = "0";
  await removeAbandoned();
  Runtime.install({ logger: new DefaultLogger("ERROR"), shutdownSignals: ["SIGINT", "SIGTERM", "SIGHUP"] });
  const activities: Activities = { advance: (job) => advance(job, { client, secrets, say }) };
  const worker = await Worker.create({
    ...workerOptions(activities, jobs),
    connection: await NativeConnection.connect(config.connectionOptions),
    namespace: config.namespace,
  });
  say(
    `This worker takes up to ${jobs} repositories at a time from the task queue "${TASK_QUEUE}", until you press Ctrl-C.`,
  );
  await worker.run();
}
