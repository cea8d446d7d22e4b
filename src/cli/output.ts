import { stripVTControlCharacters, styleText } from "node:util";
import { confirm, log } from "@clack/prompts";

const HERE: [RegExp, string][] = [
  [/ \((Esc or )?\/loop_pause pauses\)|\nOr answer here.*/g, ""],
  [/\/loop_budget action=set maxActions=… maxCostUsd=…/g, "loopcraft resume --max-actions … --max-cost …"],
  [/\/loop_(approve|resume|stop|status)\b/g, "loopcraft $1"],
  [/\/loop_start\b/g, "loopcraft run"],
  [/^(\/loop_\w+[^:\n]*):/gm, "$1, in OpenCode:"],
];

/** The loop's words name slash commands. Here they name the binary's, and no text can steer the terminal. */
export const forTerminal = (text: string): string =>
  HERE.reduce((said, [from, to]) => said.replace(from, to), stripVTControlCharacters(text)).replace(
    /[^\P{Cc}\n\t]/gu,
    "",
  );

export interface Output {
  say(text: string): void;
  /** A sign of life during a turn, for a terminal. */
  hum?(text: string): void;
  /** Absent when nobody can answer. Gives nothing on Ctrl-C. */
  ask?(question: string): Promise<boolean | undefined>;
}

async function ask(question: string): Promise<boolean | undefined> {
  const answer = await confirm({ message: forTerminal(question), initialValue: false });
  return typeof answer === "boolean" ? answer : undefined;
}

/** With `json`, standard output is kept for the status lines. */
export function outputFor(json: boolean): Output {
  if (json) return { say: (): void => {} };
  if (!process.stdout.isTTY) return { say: (text) => console.log(forTerminal(text)) };
  return {
    say: (text) => log.message(forTerminal(text), { symbol: "◇" }),
    hum: (text) => log.message(styleText("dim", forTerminal(text)), { spacing: 0 }),
    ...(process.stdin.isTTY && { ask }),
  };
}
