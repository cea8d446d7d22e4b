import { join } from "node:path";
import { styleText } from "node:util";
import { confirm, isCancel, log, selectKey, text } from "@clack/prompts";
import { FILES } from "../base/files.ts";
import type { Message } from "../base/message.ts";
import type { Decision, User } from "../opencode/cli-driver.ts";
import { forTerminal } from "./output.ts";

// The user at a terminal: what they are shown while a loop runs, and what they are asked.

/** A request for permission counts as unanswered after this long. */
const PERMISSION_MS = 120_000;

export const isAttended = (json: boolean | undefined): boolean =>
  Boolean(!json && process.stdout.isTTY && process.stdin.isTTY);

export function say(message: Message | string, loop?: string): void {
  if (process.stdout.isTTY) log.message(forTerminal(message, loop), { symbol: "◇" });
  else console.log(forTerminal(message, loop));
}

async function allow(question: string): Promise<boolean | undefined> {
  const signal = AbortSignal.timeout(PERMISSION_MS);
  const answer = await confirm({ message: forTerminal(question), initialValue: false, signal });
  return signal.aborted ? undefined : answer === true;
}

async function edit(file: string): Promise<void> {
  const editor = process.env.VISUAL || process.env.EDITOR || "vi";
  const { execa } = await import("execa");
  await execa("sh", ["-c", `${editor} "$0"`, file], { stdio: "inherit", reject: false });
}

/** Asks about the plan of the loop in `dir`, which the user has just been shown. */
export async function askAboutPlan(dir: string): Promise<Decision> {
  const key = await selectKey({
    message: "Run this plan?",
    options: [
      { value: "y", label: "Yes" },
      { value: "e", label: "Edit it" },
      { value: "a", label: "Ask for another" },
      { value: "n", label: "Not now" },
    ],
  });
  // The prompt catches Ctrl-C, so raise the signal again.
  if (isCancel(key)) process.emit("SIGINT");
  if (key === "y") return { to: "approve" };
  if (key === "e") return edit(join(dir, FILES.plan)).then(() => ({ to: "reread" }));
  if (key !== "a") return { to: "wait" };
  const wish = await text({ message: "What should be different?" });
  return isCancel(wish) || !wish?.trim() ? askAboutPlan(dir) : { to: "revise", wish };
}

/** `loop` names a background loop. */
export function userAt(loop: string | undefined): User {
  const showProgress = (said: string): void => log.message(styleText("dim", forTerminal(said)), { spacing: 0 });
  const decide = (plan: Message, dir: string): Promise<Decision> => {
    say(plan.text);
    return askAboutPlan(dir);
  };
  return {
    say: (message) => say(message, loop),
    ...(process.stdout.isTTY && { showProgress }),
    ...(isAttended(false) && { allow, decide }),
  };
}
