import { isDeepStrictEqual } from "node:util";
import { orNothing } from "../base/problem.ts";
import { readConfig } from "../config/config.ts";
import { whileConfinedTo } from "../git/filters.ts";
import type { Repository } from "../git/repository.ts";
import { requireSandbox } from "../sandbox/probe.ts";
import type { TicketContext } from "./context.ts";
import { loopOf } from "./store.ts";
import type { World } from "./world.ts";

// The sandbox, for what a ticket does while its loop is not running.

/**
 * For work that runs the project's commands. The loop's state is in a file that the agent can write, so its setting
 * counts only if the checkout's config agrees. Otherwise OpenCode is asked, since only it knows the plugin's options.
 */
export async function whileRunningCode<T>(
  { checkout, driver }: World,
  ticket: TicketContext,
  work: () => Promise<T>,
): Promise<T> {
  const own = readConfig(checkout.dir).sandbox;
  const stored = loopOf(checkout, ticket)?.context.task.config.sandbox;
  const setting = isDeepStrictEqual(own, stored) ? own : (await driver.readConfig()).sandbox;
  await requireSandbox(setting);
  return whileConfinedTo(checkout, ticket.root, setting, work);
}

/**
 * For work that runs only git, with its filters and hooks. Where the system cannot confine, the work goes on: the user
 * has had to switch the sandbox off for the loop to run at all.
 */
export async function whileRunningGit<T>(
  checkout: Repository,
  { root }: { root: string },
  work: () => Promise<T>,
): Promise<T> {
  const setting = orNothing(() => readConfig(checkout.dir).sandbox) ?? true;
  const works = await requireSandbox(setting).catch(() => undefined);
  return whileConfinedTo(checkout, root, works ? setting : false, work);
}
