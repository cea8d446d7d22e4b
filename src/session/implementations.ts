import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../base/problem.ts";
import type { Implementations } from "../chart/compile.ts";
import { actionsSpent, addAction, addUsage, costSpent, NOTHING_SPENT, type Spent, type Usage } from "./budget.ts";
import { type AgentModel, ENDINGS, type Ending, type Host, type Note, type Prompt } from "./host.ts";

export interface SessionContext {
  id: string;
  /** The user's own choice of agent and model. */
  agentModel?: AgentModel;
  queue: Prompt[];
  notes: Note[];
  /** The prompt and the notes that are being sent. */
  prompt?: Prompt;
  sending: Note[];
  /** The spending since the user's last message. */
  spent: Spent;
  lastCall: { call: string; times: number };
  clock: { left: number; since: number };
  questions: string[];
  stoppedFor?: Ending["kind"];
  error?: string;
  ending?: Ending;
}

export type SessionEvent =
  | { type: "ask" | "withdraw"; prompt: Prompt }
  | ({ type: "note" } & Note)
  | { type: "user_message"; agentModel: AgentModel }
  | { type: "action"; call: string }
  | ({ type: "usage" } & Usage)
  | { type: "asked" | "answered"; id: string }
  | { type: "error"; message: string }
  | { type: "busy" | "idle" | "deleted" };

/** The fields of all events. The chart uses each guard and action only on events that have the fields it reads. */
type Event = {
  type: string;
  prompt: Prompt;
  agentModel: AgentModel;
  call: string;
  id: string;
  message: string;
} & Note &
  Usage & { output?: Ending | "busy"; error?: unknown };

const MAX_REPEATS = 10;

export const newSession = (id: string): SessionContext => ({
  id,
  queue: [],
  notes: [],
  sending: [],
  spent: NOTHING_SPENT,
  lastCall: { call: "", times: 0 },
  clock: { left: 0, since: 0 },
  questions: [],
});

function endingOf({ stoppedFor, error }: SessionContext, event: Event): Ending {
  const ending = typeof event.output === "object" ? event.output : undefined;
  if (stoppedFor) return { kind: stoppedFor, text: "", id: ending?.id };
  // The response to a failed prompt says only "unexpected error". The real cause came in an earlier event.
  return ending ?? { kind: "failed", text: error ?? messageOf(event.error) };
}

const guards: Implementations<SessionContext, Event>["guards"] = {
  prompt_waiting: ({ queue }) => queue.length > 0,
  note_waiting: ({ notes }) => notes.length > 0,
  reply_waiting: ({ notes }) => notes.some(({ outcome }) => outcome),
  still_busy: (_, { output }) => output === "busy",
  ending_is_new: ({ ending }, { output }) => typeof output === "object" && output.id !== ending?.id,
  is_current: (context, event) => context.prompt === event.prompt,
  repeats_one_call: ({ lastCall }, { call }) => lastCall.call === call && lastCall.times + 1 >= MAX_REPEATS,
  actions_spent: ({ spent, prompt }) => actionsSpent(spent, prompt?.limits),
  cost_spent: ({ spent, prompt }) => costSpent(spent, prompt?.limits),
  question_open: ({ questions }) => questions.length > 0,
};

const updates: Implementations<SessionContext, Event>["updates"] = {
  queue_prompt: ({ queue }, { prompt }) => ({ queue: [...queue, prompt] }),
  drop_prompt: ({ queue }, { prompt }) => ({ queue: queue.filter((each) => each !== prompt) }),
  queue_note: ({ notes, agentModel }, event) => ({
    notes: [...notes, { text: event.text, outcome: event.outcome }],
    agentModel: event.agentModel ?? agentModel,
  }),
  take_notes: ({ notes }) => ({ sending: notes, notes: [] }),
  take_prompt: ({ queue: [prompt, ...queue], notes }) => ({
    prompt,
    queue,
    sending: notes,
    notes: [],
    clock: { left: prompt?.timeoutMs ?? 0, since: 0 },
    lastCall: { call: "", times: 0 },
    questions: [],
    error: undefined,
  }),
  hear_user: (_, { agentModel }) => ({ agentModel, spent: NOTHING_SPENT }),
  count_action: ({ spent, lastCall }, { call }) => ({
    spent: addAction(spent),
    lastCall: { call, times: lastCall.call === call ? lastCall.times + 1 : 1 },
  }),
  count_usage: ({ spent }, usage) => ({ spent: addUsage(spent, usage) }),
  keep_error: ({ error }, { message }) => ({ error: error ?? message }),
  keep_ending: (context, event) => ({ ending: endingOf(context, event), stoppedFor: undefined }),
  stop_for: (_, __, kind) => ({ stoppedFor: kind as Ending["kind"] }),
  start_clock: ({ clock }) => ({ clock: { ...clock, since: Date.now() } }),
  stop_clock: ({ clock }) => ({ clock: { ...clock, left: clock.left - (Date.now() - clock.since) } }),
  open_question: ({ questions }, { id }) => ({ questions: [...questions, id] }),
  close_question: ({ questions }, { id }) => ({ questions: questions.filter((each) => each !== id) }),
};

const texts = (notes: Note[]): string[] => notes.map((note) => note.text);

/** Implements `machines/session.md`. `announce` is called at each turn's end, with the prompt if LoopCraft sent it. */
export const sessionImplementations = (
  host: Host,
  announce: (session: string, ending: Ending, prompt?: Prompt) => void,
): Implementations<SessionContext, Event> => ({
  guards,
  updates,
  takes: { stop_for: ENDINGS },
  delays: { time_left: ({ clock }) => Math.max(0, clock.left) },
  actions: {
    announce: ({ id, ending, prompt }, { type }) =>
      ending && announce(id, ending, type.endsWith("settling") ? undefined : prompt),
  },
  actors: {
    read_status: async ({ id }) => ((await host.isBusy(id)) ? "busy" : undefined),
    read_ending: async ({ id }) => ((await host.isBusy(id)) ? "busy" : host.lastEnding(id)),
    send_prompt: async ({ id, prompt, sending }) => prompt && host.prompt(id, prompt, texts(sending)),
    async post_notes({ id, sending, agentModel }, signal): Promise<void> {
      const outcome = sending.findLast((note) => note.outcome)?.outcome;
      await host.note(id, { text: texts(sending).join("\n\n"), agentModel, outcome }, signal);
    },
    async abort_turn({ id }, signal): Promise<void> {
      // An abort that arrives before the turn has begun is lost.
      for (; ; await sleep(500, undefined, { signal })) await host.abort(id);
    },
  },
});
