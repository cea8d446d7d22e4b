import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Flags } from "../loop/commands.ts";
import { requireGoal, requireNoLoop } from "../loop/health.ts";
import { describeRest } from "../loop/messages.ts";
import { flawOf, parsePlan } from "../loop/plan.ts";
import { parseState, readState, readStateText } from "../loop/state.ts";
import { type Moment, phaseOf, statusOf } from "../loop/status.ts";
import { isResting } from "../loop/store.ts";
import { readConfig } from "../project/config.ts";
import { readText } from "../project/files.ts";
import { Problem } from "../project/problem.ts";
import { requireGit } from "../project/repository.ts";
import { offline } from "./offline.ts";
import { outputFor } from "./output.ts";
import { Remote } from "./remote.ts";
import { startServer } from "./server.ts";

export interface Options {
  dir: string;
  plan?: string;
  yes?: boolean;
  model?: string;
  maxCost?: number;
  maxActions?: number;
  json?: boolean;
}

export type Verb = "start" | "resume" | "approve";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const WAITS = 2;

function flagsOf({ plan: file, maxCost: maxCostUsd, maxActions }: Options): Flags {
  const flags = (maxCostUsd ?? maxActions) ? { limits: { maxCostUsd, maxActions, enabled: true } } : {};
  if (file === undefined) return flags;
  const text = readText(file);
  if (text === undefined) throw new Problem(`There is no plan file at ${file}. Give --plan the path of a checklist.`);
  const plan = parsePlan(file, text);
  const flaw = flawOf(plan, true);
  if (flaw) throw new Problem(`${file}: ${flaw} Begin each step with "- [ ]".`);
  return { ...flags, plan };
}

/** Refuses what can be refused before OpenCode is started, and gives the loop to go on with. */
async function preflight(verb: Verb, goal: string, dir: string): Promise<Moment | undefined> {
  readConfig(dir);
  await requireGit(dir);
  const moment = await offline(dir, async (director) => (await director.current())?.moment);
  if (verb !== "start" && !moment) throw new Problem("There is no loop here. Start one with /loop_start <goal>.");
  if (verb !== "start") return moment;
  requireGoal(goal);
  requireNoLoop(moment);
  return undefined;
}

/** Gives the way to wait until the loop rests. The state file is the loop's public face, so that is what is watched. */
function follower({ dir, json }: Options, signal: AbortSignal): () => Promise<Moment> {
  let seen: { text?: string; line?: string; moment?: Moment } = {};
  function glance(): Moment | undefined {
    const text = readStateText(dir);
    if (text === undefined || text === seen.text) return seen.moment;
    const moment = parseState(text);
    const line = JSON.stringify(statusOf(moment));
    if (json && line !== seen.line) console.log(line);
    seen = { text, line, moment };
    return moment;
  }
  return async () => {
    for (; ; await sleep(25, undefined, { signal })) {
      // The agent may have damaged the file. The loop writes it again.
      const moment = await Promise.resolve()
        .then(glance)
        .catch(() => undefined);
      if (moment && isResting(moment)) return moment;
    }
  };
}

function isAtRest(dir: string): boolean {
  const moment = readState(dir);
  return moment !== undefined && isResting(moment);
}

async function arrive(remote: Remote, rest: () => Promise<Moment>): Promise<Moment> {
  const moment = await rest();
  await remote.show(describeRest(moment));
  return moment;
}

async function see(remote: Remote, rest: () => Promise<Moment>, { yes }: Options): Promise<number> {
  let moment = await arrive(remote, rest);
  if (phaseOf(moment.value) === "awaiting_approval") {
    const { ask = async (): Promise<boolean> => false } = remote.output;
    const approved = (yes && !moment.context.needsReading) || (await ask("Run this plan?"));
    if (approved === undefined) return 128 + constants.signals.SIGINT;
    if (!approved) return WAITS;
    await remote.command("approve");
    moment = await arrive(remote, rest);
  }
  const { phase, steps } = statusOf(moment);
  return phase === "done" && steps.every(({ status }) => status === "done") ? 0 : WAITS;
}

/** Types one command into a new OpenCode, stays until the loop rests, and gives the exit code. */
export async function drive(verb: Verb, goal: string, options: Options): Promise<number> {
  const flags = flagsOf(options);
  const before = (await preflight(verb, goal, options.dir))?.context;
  const [output, over] = [outputFor(Boolean(options.json)), new AbortController()];
  const rest = follower(options, over.signal);
  const interrupted = new Promise<number>((resolve) => {
    for (const signal of SIGNALS) process.on(signal, () => resolve(128 + constants.signals[signal]));
  });
  const server = await Promise.race([startServer(options.dir), interrupted]);
  if (typeof server === "number") return server;
  let remote: Remote | undefined;
  async function session(client: Parameters<typeof Remote.join>[0]): Promise<number> {
    const speaker = options.model ? { agent: before?.speaker.agent, model: options.model } : before?.speaker;
    const joined = await Remote.join(client, before?.session, speaker ?? {}, output);
    await joined.listen(over.signal);
    await joined.command(verb, goal, flags);
    remote = joined;
    return see(joined, rest, options);
  }
  try {
    const code = await Promise.race([session(server.client), interrupted, server.alive]);
    if (code > 128 && remote && !isAtRest(options.dir)) {
      await remote.command("pause");
      await arrive(remote, rest);
    }
    return code;
  } finally {
    await server.close();
    over.abort();
  }
}
