import { findRepository, type Repository } from "../../git/repository.ts";
import { isLocked } from "../../workspace/lock.ts";
import { because } from "../actions/reasons.ts";
import { patched } from "../context.ts";
import type { Event } from "../events.ts";
import { phaseOf, type Snapshot, tagsOf } from "../report/status.ts";
import { AT_REST, parseState, readStateText } from "./state.ts";
import { isResting } from "./store.ts";

/** The state of a loop whose process has died, as the next OpenCode will restore it. */
function asAbandoned(stored: Snapshot): Snapshot {
  const { value, context } = stored;
  if (isResting(stored)) return stored;
  if (tagsOf(value).includes("stopping")) return { value: AT_REST.stopped ?? value, context };
  const pause = phaseOf(value) === "paused" ? {} : because(context, {} as Event, "restart");
  return { value: AT_REST.paused ?? value, context: patched(context, pause) };
}

export function readLoopIn(dir: string, repository: Pick<Repository, "gitDir"> | undefined): Snapshot | undefined {
  const wasRunning = repository && isLocked(repository);
  const text = readStateText(dir);
  const stored = text === undefined ? undefined : parseState(text);
  return stored && !wasRunning && !(repository && isLocked(repository)) ? asAbandoned(stored) : stored;
}

/** The project's loop, if it has one. This takes no lock, and writes nothing. */
export const readLoop = async (dir: string): Promise<Snapshot | undefined> =>
  readLoopIn(dir, await findRepository(dir));
