import { isDeepStrictEqual } from "node:util";
import { type Client, WorkflowExecutionAlreadyStartedError } from "@temporalio/client";
import pLimit from "p-limit";
import { Problem, unknown } from "../base/problem.ts";
import { counted, lines, oneLine } from "../base/text.ts";
import { MAX_HINT_CHARACTERS } from "../commands/execute.ts";
import type { Override } from "../session/budget.ts";
import { maskAll, maskedJson } from "../verify/secrets.ts";
import { sumOf } from "./ledger.ts";
import {
  type Answer,
  type FleetRun,
  isSpent,
  needsUser,
  type Order,
  type RunCommand,
  repositoryId,
  runId,
  TASK_QUEUE,
} from "./protocol.ts";
import { identityOf } from "./repositories.ts";
import { hasEnded, ignoreNotFound, Reader, type Row, type Status } from "./status.ts";

// The goal, the plan and the list of repositories form one payload, and Temporal allows 2 MB for a payload.
const MAX_ORDER_BYTES = 600_000;
const MAX_ALL_HINTS_CHARACTERS = 100_000;

const NOTHING_STARTED = { started: 0, open: {}, stopped: [], isStopped: false, spent: {}, hints: [] };

interface Start extends Pick<FleetRun, "name" | "order" | "repositories" | "limits" | "timing"> {
  first?: number;
}

/** Returns false if a run with this name, goal and list was started before. Throws if only the name is the same. */
export async function startRun(client: Client, { first, ...given }: Start): Promise<boolean> {
  const { name, repositories } = given;
  const text = await maskedJson(given.order);
  if (Buffer.byteLength(text) > MAX_ORDER_BYTES)
    throw new Problem(`A run's goal and plan may have ${MAX_ORDER_BYTES} bytes together. Make the plan shorter.`);
  const order: Order = JSON.parse(text);
  const allowed = first ?? repositories.length;
  const run: FleetRun = { ...given, ...NOTHING_STARTED, order, allowed };
  const options = { workflowId: runId(name), taskQueue: TASK_QUEUE, args: [run] };
  try {
    await client.workflow.start("loopcraftRun", { ...options, workflowIdReusePolicy: "REJECT_DUPLICATE" });
    return true;
  } catch (error) {
    if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    const { run: earlier } = await Reader.of(client, name);
    const essentials = ({ order, repositories }: FleetRun): unknown[] => [order.goal, order.plan, repositories];
    if (isDeepStrictEqual(essentials(earlier), essentials(run))) return false;
    throw new Problem(
      `There is a run named ${name} already, for "${oneLine(earlier.order.goal, 60)}" in ${earlier.repositories.length} repositories. Choose another name.`,
    );
  }
}

/** A repository's index in its run. The end of a URL is enough, if only one repository matches. */
export function indexOf({ repositories }: FleetRun, wanted: string): number {
  const bare = (url: string): string => identityOf(url).replace(/\.git$/, "");
  const exact = repositories.filter((url) => identityOf(url) === identityOf(wanted));
  const [url, other] =
    exact.length > 0 ? exact : repositories.filter((each) => bare(each).endsWith(`/${bare(wanted)}`));
  if (other) throw new Problem(`"${wanted}" may be ${url} or ${other}. Give the whole URL.`);
  if (!url) throw new Problem(`The run has an ${unknown("repository", wanted, repositories)}`);
  return repositories.indexOf(url);
}

// `index` selects one repository. Without it, a command is for the whole run.
type Approve = { type: "approve"; index?: number; limits?: Override };
type Hint = Extract<RunCommand, { type: "hint" }>;
type Stop = Extract<RunCommand, { type: "stop" }>;
export type FleetCommand = Approve | Hint | Stop;

/** The result of a command: signals for the run and for some repositories, and the reply to the user. */
interface Effects {
  commands: RunCommand[];
  answered: Row[];
  reply: string;
}

const repositories = (count: number): string => (count === 1 ? "1 repository" : `${count} repositories`);

function approval({ rows, held }: Status, selected: Row[], { index, limits }: Approve): Effects {
  const spent = sumOf(rows.map((row) => row.spent));
  if (limits && isSpent(spent, limits)) throw new Problem("The run has spent that much already. Give a higher limit.");
  const answered = selected.filter((row) => needsUser(row) && (row.code !== "budget" || limits));
  const plans = answered.filter(({ phase }) => phase === "awaiting_approval").length;
  const flagged = answered.filter(({ phase }) => phase === "done");
  // Approving a trial's plan does not start the rest, because the trial has shown nothing yet.
  const releases = held === "trial" && index === undefined && plans === 0;
  const outOfBudget = !limits && (held === "budget" || selected.some(({ code }) => code === "budget"));
  const reply = lines(
    limits && "The run's limits are changed.",
    plans > 0 && `Approved the plan of ${repositories(plans)}.`,
    flagged.flatMap(({ repository, flags }) => `Accepted ${counted(flags.length, "flag")} of ${repository}.`),
    answered.length > plans + flagged.length &&
      `Going on with ${repositories(answered.length - plans - flagged.length)}.`,
    releases && `Starting the other ${repositories(rows.filter(({ phase }) => phase === "held").length)}.`,
    held === "trial" &&
      !releases &&
      "The other repositories are still on hold. Approve the run again once the trial has ended.",
    outOfBudget && "The budget is spent. Approve with a higher --max-cost or --max-actions.",
  );
  if (!limits && !releases && answered.length === 0) throw new Problem(reply || "Nothing waits for an approval.");
  const commands: RunCommand[] = limits ? [{ type: "limits", limits }] : [];
  if (releases) commands.push({ type: "release" });
  return { commands, answered, reply };
}

async function hint({ hinted }: Status, selected: Row[], { index, text: typed }: Hint): Promise<Effects> {
  if (!typed.trim() || typed.length > MAX_HINT_CHARACTERS)
    throw new Problem(`Say what the agent should know, in up to ${MAX_HINT_CHARACTERS} characters.`);
  if (hinted + typed.length > MAX_ALL_HINTS_CHARACTERS)
    throw new Problem(
      `A run's hints may have ${MAX_ALL_HINTS_CHARACTERS} characters together, and this run's hints already have ${hinted}.`,
    );
  const [text = ""] = await maskAll([typed.trim()], undefined);
  const open = selected.filter((row) => row.phase !== "done" && !hasEnded(row));
  if (open.length === 0) throw new Problem("No loop is left to take a hint.");
  const answered = open.filter((row) => needsUser(row) && row.code !== "budget");
  const reply = lines(
    `The hint is for ${repositories(open.length)}.`,
    answered.length > 0 && `Going on with ${repositories(answered.length)}.`,
  );
  return { commands: [{ type: "hint", index, text }], answered, reply };
}

function stop(selected: Row[], command: Stop): Effects {
  const open = selected.filter((row) => !hasEnded(row));
  if (open.length === 0) throw new Problem("Nothing is left to stop.");
  const reply = `Stopping ${repositories(open.length)}. What is pushed stays.`;
  return { commands: [command], answered: open, reply };
}

/** Sends a command to a run or a repository, and returns the reply. An answer applies only to the wait seen here. */
export async function answerRun(client: Client, reader: Reader, given: FleetCommand): Promise<string> {
  const { name } = reader.run;
  const status = await reader.read();
  const selected = status.rows.filter((_, index) => (given.index ?? index) === index);
  const { commands, answered, reply } =
    given.type === "approve"
      ? approval(status, selected, given)
      : given.type === "hint"
        ? await hint(status, selected, given)
        : stop(selected, given);
  // A workflow may have ended meanwhile, or may not have started yet.
  const signal = (id: string, signal: string, payload: object): Promise<void> =>
    client.workflow.getHandle(id).signal(signal, payload).catch(ignoreNotFound);
  for (const command of commands) await signal(runId(name), "command", command);
  await pLimit(16).map(answered, (row) => {
    const answer: Answer = { type: given.type, waits: row.waits };
    return signal(repositoryId(name, status.rows.indexOf(row)), "answer", answer);
  });
  return reply;
}
