import { join } from "node:path";
import { DefaultLogger, NativeConnection, Runtime, Worker, type WorkerOptions } from "@temporalio/worker";
import { shipped } from "../../base/package.ts";
import { Problem } from "../../base/problem.ts";
import { onPath } from "../../checks/find.ts";
import { git } from "../../git/git.ts";
import { withCliDriver } from "../../opencode/cli-driver.ts";
import { requireSandbox } from "../../sandbox/probe.ts";
import { requireCheckout } from "../../tickets/create.ts";
import { connect } from "../connection.ts";
import { type Activities, type Job, TASK_QUEUE } from "../protocol.ts";
import { advance } from "./advance.ts";
import { removeAbandoned, withFolder } from "./clone.ts";
import { sweepKept } from "./kept.ts";
import { secretsOfWorker } from "./secrets.ts";
import { Slots } from "./slots.ts";

/** An activity learns of a stop from the answer to a heartbeat. Temporal Cloud bills each heartbeat. */
const HEARTBEAT_MS = 5000;

const SWEEP_MS = 60_000;

/** The SDK's own default for workflow tasks. The workflows have no local activity or Nexus operation. */
const OTHER_SLOTS = { type: "fixed-size", numSlots: 40 } as const;

export const workerOptions = ({ advance }: Activities, slots: Slots): WorkerOptions => ({
  taskQueue: TASK_QUEUE,
  workflowsPath: shipped("dist", "workflows.js"),
  activities: { advance: (job: Job) => slots.watch(job, () => advance(job)) },
  tuner: {
    activityTaskSlotSupplier: slots,
    workflowTaskSlotSupplier: OTHER_SLOTS,
    localActivityTaskSlotSupplier: OTHER_SLOTS,
    nexusTaskSlotSupplier: OTHER_SLOTS,
  },
  maxHeartbeatThrottleInterval: HEARTBEAT_MS,
  // Temporal first offers a workflow's task to the worker that ran its last task. That worker may be gone.
  stickyQueueScheduleToStartTimeout: "2 seconds",
});

/** Throws unless this machine has what every loop needs: a disk, git and its identity, OpenCode, and the sandbox. */
const checkWorker = (): Promise<void> =>
  withFolder(async (folder) => {
    if (!onPath("git", folder)) throw new Problem("git is not on the PATH. Install it, and start the worker again.");
    await git(folder, ["init", "--quiet", "empty"]);
    const { dir } = await requireCheckout(join(folder, "empty"));
    const { sandbox } = await withCliDriver({ checkout: dir, isDisposable: true }, (driver) => driver.readConfig());
    await requireSandbox(sandbox);
  });

/** Takes repositories until the process gets a signal. Unfinished repositories then go to another worker. */
export async function runWorker(jobs: number, say: (text: string) => void): Promise<void> {
  const { client, config } = await connect();
  const secrets = secretsOfWorker();
  // A repository's code must not get Temporal's credentials, and nobody is there to type a git password.
  for (const name of Object.keys(process.env)) if (name.startsWith("TEMPORAL_")) delete process.env[name];
  process.env.GIT_TERMINAL_PROMPT = "0";
  await removeAbandoned();
  await checkWorker();
  Runtime.install({ logger: new DefaultLogger("ERROR"), shutdownSignals: ["SIGINT", "SIGTERM", "SIGHUP"] });
  const activities: Activities = { advance: (job) => advance(job, { client, secrets, say }) };
  const worker = await Worker.create({
    ...workerOptions(activities, new Slots(jobs, checkWorker, say)),
    connection: await NativeConnection.connect(config.connectionOptions),
    namespace: config.namespace,
  });
  say(
    `This worker takes up to ${jobs} repositories at a time from the task queue "${TASK_QUEUE}", until you press Ctrl-C.`,
  );
  const named = new Set<string>();
  // If Temporal does not answer, the files stay until a later sweep.
  const sweep = (): Promise<void> => sweepKept({ client, secrets, say }, named).catch(() => {});
  void sweep();
  setInterval(sweep, SWEEP_MS).unref();
  await worker.run();
}
