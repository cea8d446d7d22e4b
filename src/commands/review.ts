import type { Message } from "../base/message.ts";
import { Problem } from "../base/problem.ts";
import { askReviewer, tidyEnding } from "../loop/actors/turns.ts";
import { patched } from "../loop/context.ts";
import type { Caller } from "../loop/events.ts";
import type { Loop } from "../loop/loop.ts";
import { modelsFor } from "../loop/models.ts";
import { describeSpending, isBudgetSpent } from "../loop/spending.ts";
import { isTransientError } from "../session/host.ts";
import type { Question } from "../verify/stage.ts";
import { readStageFiles } from "../verify/stages/stage-files.ts";
import { settingsDir } from "../workspace/background.ts";

/** The answer is the reply to one HTTP request, and Node gives that up after five minutes. */
const LIMIT_MS = 280_000;

/** Asks a reviewer about commits from after the loop's end. Its cost counts for the loop. */
export async function review(loop: Loop, { session, agentModel }: Caller, question: Question): Promise<Message> {
  const { environment } = loop;
  const stages = readStageFiles(settingsDir(environment.workspace.dir));
  let context = patched(loop.snapshot.context, { task: { session, agentModel, stages }, spending: { limited: [] } });
  if (isBudgetSpent(context))
    throw new Problem(`The last commits need a review, and the budget is spent. ${describeSpending(context)}`, [
      { command: "budget", args: "maxActions=… maxCostUsd=…", purpose: "raise it" },
    ]);
  const signal = AbortSignal.timeout(LIMIT_MS);
  for (;;) {
    const [model = "", fallback] = modelsFor(context, question.stage);
    const ending = await askReviewer(environment, context, question, signal);
    if (ending.kind === "finished") return { text: ending.text };
    if (!fallback || !isTransientError(ending))
      throw new Problem(
        `The review of the last commits gave no answer. Try again. ${(await tidyEnding(environment, ending)).text}`,
      );
    context = patched(context, { spending: { limited: [...context.spending.limited, model] } });
  }
}
