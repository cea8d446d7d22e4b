// The loop, its charts and real git, in the test's own process. Only here can a loop be cut off between any two
// of its writes, so a scripted host stands in for OpenCode and its agent.
import { once } from "node:events";
import { forOpenCode, type Message } from "../../src/base/message.ts";
import { Problem, replyToError } from "../../src/base/problem.ts";
import { act, execute, Loops, parseCommand, submitPlan, submitSpec } from "../../src/commands/index.ts";
import { type Note, type Prompt, shownWith } from "../../src/session/host.ts";
import { Sessions } from "../../src/session/sessions.ts";
import { type Project, until } from "./world.ts";

const CALLER = { session: "main", agentModel: { agent: "build", model: "scripted/one" } };

/** Plays one turn, and may give how it ended. The signal fires when the turn is aborted. */
type Play = (session: string, prompt: Prompt, signal: AbortSignal) => unknown;

/** `turn` plays each turn, and may give how it ended. After a turn of planning, `plan` is submitted. `test` plays the tester. */
export function direct(
  project: Project,
  plan: object[],
  turn: (task: { role: string; step: number }) => unknown,
  test?: (submit: (spec: object) => Promise<string>) => unknown,
) {
  const rig = onScriptedHost(project, async (session) => {
    const { loop } = rig.loops;
    if (session === "tester") return test?.((spec) => submitSpec(loop, session, spec));
    if (session === "review" || !loop.snapshot.hasTag("planning")) {
      const step = loop.snapshot.context.plan.steps.findIndex(({ status }) => status === "active") + 1;
      return turn({ role: session === "review" ? "review" : "work", step });
    }
    const scripted = await turn({ role: "plan", step: 0 });
    if (project.read("ARCHITECTURE.md") === undefined) project.put({ "ARCHITECTURE.md": "Keep it small.\n" });
    await submitPlan(loop, { steps: plan, baseline: "fix" }).catch(() => {});
    return scripted;
  });
  return rig;
}

function scriptedHost(play: Play) {
  const turns = new Map<string, AbortController>();
  const seen = { mostAtOnce: 0, errors: [] as string[], prompts: [] as string[], shown: [] as string[] };
  let open = 0;
  const nothing = async () => {};
  const host = {
    async prompt(session: string, prompt: Prompt, notes: string[]) {
      if (session !== "tester") seen.prompts.push(prompt.text);
      seen.shown.push(shownWith(prompt, notes));
      seen.mostAtOnce = Math.max(seen.mostAtOnce, ++open);
      const turn = new AbortController();
      turns.set(session, turn);
      const aborted = once(turn.signal, "abort").then(() => ({ kind: "aborted" }));
      const played = Promise.resolve().then(() => play(session, prompt, turn.signal));
      const ending = await Promise.race([played, aborted]).finally(() => open--);
      return { kind: "finished", text: "VERDICT: PASS", ...(ending as object) };
    },
    abort: async (session: string) => turns.get(session)?.abort(),
    isBusy: async () => false,
    turnText: async () => "",
    createChild: async (_: string, title: string) => (title.includes("tester") ? "tester" : "review"),
    lastEnding: nothing,
    note: async (_: string, { text }: Note) => void seen.shown.push(text),
    remove: nothing,
    requireAble: nothing,
    toast: (message: Message | string) => void seen.shown.push(forOpenCode(message)),
    workFor: (_: string, work: () => unknown) => work(),
    endBackground: nothing,
    log: (level: string, message: string) => level === "error" && seen.errors.push(message),
  };
  return { host, seen };
}

export function onScriptedHost(project: Project, play: Play) {
  const { host, seen } = scriptedHost(play);
  const sessions = new Sessions(host);
  const loops = new Loops(project.dir, {}, sessions);
  const give = (command) => execute(loops, CALLER, command);
  /** `more` has the parts of a command that are not typed. */
  async function command(name, args = "", more = {}) {
    try {
      return { refused: false, text: forOpenCode(await give({ ...parseCommand(name, args), ...more })) };
    } catch (error) {
      if (error instanceof Problem) return { refused: true, text: forOpenCode(replyToError(error)) };
      throw error;
    }
  }
  return {
    loops,
    sessions,
    seen,
    give,
    command,
    /** Gives the reply, a refusal's too. */
    type: async (name: string, args = "", more = {}) => (await command(name, args, more)).text,
    /** A turn that the user begins, in which the agent does this with a tool. Gives the refusal, if there is one. */
    async chat(work: () => unknown) {
      const loop = await loops.current();
      const message = { type: "user_message", text: "Have a look." } as const;
      sessions.hear(CALLER.session, { type: "user_message", agentModel: CALLER.agentModel });
      if (loop.can(message)) await loop.interrupt(message);
      sessions.hear(CALLER.session, { type: "busy" });
      const refusal = loops.in(CALLER.session) && (await act(loop, { tool: "bash", files: [] }));
      if (!refusal) await work();
      sessions.hear(CALLER.session, { type: "idle" });
      return refusal;
    },
    /** Ends the loop's actor with no word to it, as `kill -9` would once the running actor has done what it does. */
    async crash() {
      const { loop } = loops;
      loop.actor.stop();
      await loop.oneActorAtATime(() => {});
      await loop.store.save();
      loop.store.letGo();
    },
    async rest() {
      const { snapshot } = await until("the loop rests", () => !loops.loop.store.isHeld && loops.loop);
      return snapshot;
    },
  };
}
