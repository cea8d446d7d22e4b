// A checkout of LoopCraft. Earlier releases have the same parts under other names.

import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type * as Queue from "../../src/commands/index.ts";
import type { CommandName } from "../../src/loop/command.ts";
import type { Caller } from "../../src/loop/events.ts";
import type { Sessions } from "../../src/session/sessions.ts";

export interface Release extends Pick<typeof Queue, "submitPlan" | "Loops"> {
  type(loops: Queue.Loops, caller: Caller, command: CommandName, args: string): Promise<unknown>;
  Sessions: typeof Sessions;
  /** It has no doubts or experiments, and refuses their config keys. */
  isFirst: boolean;
}

export async function loadRelease(checkout: string): Promise<Release> {
  const source = (path: string): string => join(resolve(checkout), "src", path);
  const folder = ["commands", "queue"].find((name) => existsSync(source(name)));
  const isFirst = folder === undefined;
  const engine = await import(source(`${folder ?? "loop"}/index.ts`));
  const { Sessions } = await import(source("session/sessions.ts"));
  const type: Release["type"] = (loops, caller, command, args) =>
    engine.execute
      ? engine.execute(loops, caller, engine.parseCommand(command, args))
      : engine.COMMANDS[command](loops, caller, args, {});
  return { type, submitPlan: engine.submitPlan, Loops: engine.Loops ?? engine.Director, Sessions, isFirst };
}
