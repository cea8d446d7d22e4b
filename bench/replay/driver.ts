// The real loop, chart, git and checks in this process, with a script in place of OpenCode and its agent.
import { setTimeout as sleep } from "node:timers/promises";
import { execute, Loops, parseCommand, submitPlan } from "../../src/commands/index.ts";
import type { Host } from "../../src/session/host.ts";
import { Sessions } from "../../src/session/sessions.ts";
import { git, type Project, writeFiles } from "./project.ts";
import { activeStep, type Context, type Finding, findingsOf, readState, type State } from "./state.ts";

/** Plays one turn of work. `findings` is empty on a step's first. */
export type Agent = (step: number, findings: Finding[]) => Promise<void> | void;

export interface Driver {
  type(command: "start" | "approve" | "resume" | "skip" | "stop", args?: string): Promise<unknown>;
  /** Waits until the loop has paused or ended. */
  rest(): Promise<State>;
}

const MODEL = { agent: "build", model: "scripted/one" };
const CALLER = { session: "main", agentModel: MODEL, speaker: MODEL };
const ANSWER = "The step is done. Every change in it is meant.";

function commitSettings({ checks, setup }: Project, dir: string): void {
  const config = { autoApprove: true, acceptance: false, onDoubt: "flag", checks, setup };
  const files = {
    ".opencode/loopcraft.json": `${JSON.stringify(config)}\n`,
    "ARCHITECTURE.md": "Keep it small.\n",
  };
  writeFiles(dir, files);
  git(dir, "add", "-f", ...Object.keys(files));
  git(dir, "commit", "-qm", "Set up LoopCraft");
}

function scriptedHost(play: () => Promise<unknown>): Host {
  const nothing = async (): Promise<undefined> => undefined;
  let abort = (): void => {};
  return {
    prompt: () =>
      new Promise((resolve, reject) => {
        abort = () => resolve({ kind: "aborted" });
        play().then(() => resolve({ kind: "finished", text: ANSWER }), reject);
      }),
    abort: async () => abort(),
    isBusy: async () => false,
    turnText: async () => "",
    createChild: async () => "review",
    lastEnding: nothing,
    note: nothing,
    remove: nothing,
    requireAble: nothing,
    workFor: (_, work) => work(),
    endBackground: nothing,
    toast: nothing,
    log: (level, message) => level === "error" && console.error(message),
  };
}

export function drive(project: Project, dir: string, titles: string[], agent: Agent): Driver {
  commitSettings(project, dir);
  const loops = new Loops(dir, {}, new Sessions(scriptedHost(play)));
  async function play(): Promise<unknown> {
    // The loop is still entering the state that prompts.
    await sleep(0);
    const loop = loops.loop as NonNullable<typeof loops.loop>;
    const { snapshot } = loop;
    if (snapshot.hasTag("planning"))
      return submitPlan(loop, { steps: titles.map((title) => ({ title })), baseline: "fix" });
    return agent(activeStep(snapshot.context as Context), findingsOf(snapshot.context));
  }
  return {
    type: (command, args = "") => execute(loops, CALLER, parseCommand(command, args)),
    async rest() {
      while (loops.loop?.store.isHeld) await sleep(50);
      return readState(dir);
    },
  };
}
