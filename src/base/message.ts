import { lines, revealed } from "./text.ts";

/** A command that the user may type next. OpenCode, the terminal and the page each word it in their own way. */
export interface Next {
  /** The command's name, without `/loop_` or `loopcraft`. */
  command: string;
  /** The arguments as usage shows them, such as `<goal>`. */
  args?: string;
  /** The background loop that the command is for. Set it when the reader may be looking at another loop. */
  loop?: string;
  purpose: string;
}

/** What LoopCraft tells the user. The text says what happened, and names no command of a loop. */
export interface Message {
  text: string;
  next?: Next[];
  /** Extra text that only OpenCode shows, such as a key to press. */
  aside?: string;
  /** The message says that a loop waits or has ended. A reader who watches the state file can skip it. */
  isRest?: boolean;
}

/** The answer to a command. With `waiting`, the command was carried out, and the loop needs the user. */
export interface Reply extends Message {
  outcome: "ok" | "waiting" | "refused";
}

type Part = Message | string | false | undefined;

export const asMessage = (part: Message | string): Message => (typeof part === "string" ? { text: part } : part);

/** Joins several messages: all of the texts first, then all of the commands. */
export function joined(...parts: Part[]): Message {
  const messages = parts.flatMap((part) => (part ? asMessage(part) : []));
  return {
    text: lines(messages.map(({ text }) => text)),
    next: messages.flatMap(({ next = [] }) => next),
    aside: messages.findLast(({ aside }) => aside)?.aside,
    isRest: messages.some(({ isRest }) => isRest),
  };
}

const words = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join(" ");

/** Commands that have no slash command. Nor does a slash command take flags. */
const TERMINAL_ONLY = ["pr", "sync", "watch", "retry", "drop"];

/** Slash commands that take a loop's name. The others apply to the loop of the session that they are typed in. */
const NAMES_A_LOOP = ["land", "open"];

export function shellCommand({ command, args, loop }: Next): string {
  return words("loopcraft", command === "start" ? "run" : command, args, loop && `--loop ${loop}`);
}

function slashCommand(next: Next): string {
  const { command, args, loop } = next;
  if (TERMINAL_ONLY.includes(command) || args?.startsWith("--")) return shellCommand(next);
  if (NAMES_A_LOOP.includes(command)) return words(`/loop_${command}`, loop);
  return words(loop && `/loop_open ${loop}, then`, `/loop_${command}`, args);
}

export function forOpenCode(message: Message | string): string {
  const { text, next = [], aside = "" } = asMessage(message);
  const commands = next.map((each) => `${slashCommand(each)}: ${each.purpose}`);
  return revealed(lines(text, commands)) + aside;
}
