import { existsSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, Problem } from "../../base/problem.ts";
import type { FunctionContext, FunctionHandlers, ToolEvent } from "../handler-api.ts";
import type { Definition } from "../load/definition.ts";

const TIMEOUT_SECONDS = 5;

/** Looks in the function's folder, then in the folder above it, then in the folder of the agent's role. */
export const handlerPath = ({ path, handlers = "" }: Definition, roleFolder?: string): string | undefined =>
  [dirname(path), dirname(dirname(path)), ...(roleFolder ? [roleFolder] : [])]
    .map((folder) => resolve(folder, handlers))
    .find(existsSync);

class TimedOut extends Problem {}

function withTimeout<Result>(work: Result): Promise<Awaited<Result>> {
  const late = sleep(TIMEOUT_SECONDS * 1000, undefined, { ref: false }).then(() => {
    throw new TimedOut(`it did not finish in ${TIMEOUT_SECONDS} s, and is off until the next activation`);
  });
  return Promise.race([work, late]);
}

async function load(path: string | undefined): Promise<FunctionHandlers> {
  if (!path) throw new Problem("there is no such file");
  // The query makes an edited file load as a new module. Use a path, since Bun ignores the query of a file: URL.
  const module = await import(`${path}?v=${Math.round(statSync(path).ctimeMs)}`);
  const handlers = { ...module, ...module.default };
  if (handlers.onToolAfter || handlers.onIdle || handlers.shouldContinue) return handlers;
  throw new Problem("it exports none of onToolAfter, onIdle and shouldContinue");
}

/** The `handlers:` module of one run. A call never throws and never waits long. Each error is reported once. */
export class Handlers {
  private readonly module: Promise<FunctionHandlers | undefined>;
  private readonly reported = new Set<string>();

  constructor(
    private readonly definition: Definition,
    roleFolder: string | undefined,
    private readonly tell: (text: string) => void,
  ) {
    this.module = withTimeout(load(handlerPath(definition, roleFolder))).catch((error) =>
      this.report("loading", error),
    );
  }

  private report(doing: string, error: unknown): undefined {
    const { name, handlers } = this.definition;
    const text = `The handlers of ${name} (${handlers}) failed in ${doing}: ${messageOf(error)}`;
    if (!this.reported.has(text)) this.tell(text);
    this.reported.add(text);
  }

  async call(name: keyof FunctionHandlers, ctx: FunctionContext, event?: ToolEvent): Promise<unknown> {
    const module = await this.module;
    try {
      return module?.[name] && (await withTimeout(module[name](ctx, event as ToolEvent)));
    } catch (error) {
      if (error instanceof TimedOut && module) module[name] = undefined;
      return this.report(name, error);
    }
  }
}
