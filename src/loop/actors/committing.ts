import { wrapped } from "../../base/text.ts";
import { closingNothing } from "../../forge/closing.ts";
import { MessageRefused } from "../../git/commits.ts";
import { hookStamp } from "../../git/hooks.ts";
import { withMergeBases } from "../../git/merge.ts";
import { requireEvidence } from "../../verify/gate.ts";
import { maskFindings } from "../../verify/secrets.ts";
import { HOOK } from "../../verify/stages/traits.ts";
import { verdictFromFindings } from "../../verify/verdict.ts";
import { commitWithHooks } from "../../workspace/history.ts";
import { mergeInto } from "../../workspace/merging.ts";
import { changeOf, judgedFiles, stagesOf } from "../change.ts";
import type { LoopContext } from "../context.ts";
import { ABOUT_THE_FILES, actor, READY } from "../contracts.ts";
import { currentStep, stepNumber } from "../progress.ts";

export const trailersOf = (context: LoopContext): string[] => [
  `Loopcraft-Step: ${stepNumber(context)}`,
  `Loopcraft-Loop: ${context.id}`,
];

/** git's own advice, and within what commitlint allows. */
const BODY_WIDTH = 72;

/** The title and the summary are kept as written, but close no issue. A line that looks like one of LoopCraft's trailers is quoted. */
function messageOf(context: LoopContext, summary: string): string {
  const text = `${closingNothing(currentStep(context)?.title ?? "")}\n\n${wrapped(closingNothing(summary), BODY_WIDTH)}`;
  const quoted = text.replaceAll("\0", "").replace(/^(?=[^\S\n]*Loopcraft-)/gim, "> ");
  return `${quoted.trimEnd()}\n\n${trailersOf(context).join("\n")}\n`;
}

export const commitStep = actor({
  needs: [...READY, "agent_asked", "doubts_resolved"],
  tags: ["running", "committing"],
  invalidates: ABOUT_THE_FILES,
  outcomes: { committed: { writes: ["workspace"] }, refused: { writes: ["step"] }, files_changed: { writes: [] } },
  async run({ workspace }, context, signal) {
    const { config } = context.task;
    requireEvidence(stagesOf(context), changeOf(context));
    const step = {
      ...judgedFiles(context),
      merges: currentStep(context)?.merges,
      trailers: trailersOf(context),
      hooks: { signal, timeoutMs: config.checkTimeoutSeconds * 1000 },
    };
    const commitWith = (summary: string): ReturnType<typeof commitWithHooks> =>
      commitWithHooks(workspace, context.workspace, { ...step, message: messageOf(context, summary) });
    // A hook that objects to the agent's prose is no reason to stop.
    const result = await commitWith(context.step.summary).catch((error: unknown) => {
      if (error instanceof MessageRefused && context.step.summary) return commitWith("");
      throw error;
    });
    if (result.outcome === "committed") return { outcome: "committed", patch: { workspace: result.state } };
    if (result.outcome === "moved") return { outcome: "files_changed", news: result.what };
    const faults = await maskFindings(workspace, [
      { source: "pre-commit", name: "", strength: "refusal", message: result.said },
    ]);
    const hook = { refusing: await hookStamp(workspace.repository) };
    return { outcome: "refused", patch: { step: { verdict: verdictFromFindings(HOOK, faults), hook } } };
  },
});

/** Puts the merge into the files, with its conflicts, for the agent to finish. */
export const beginMerge = actor({
  needs: READY,
  invalidates: ABOUT_THE_FILES,
  outcomes: { begun: { writes: ["workspace", "step"] } },
  async run({ workspace }, context) {
    const { merges = "", mergeBases } = currentStep(context) ?? {};
    const other = await withMergeBases(workspace.repository, merges, mergeBases);
    const { state, ...merge } = await mergeInto(workspace, context.workspace, other);
    return { outcome: "begun", patch: { workspace: state, step: { merge, progress: "working", mayBeEmpty: true } } };
  },
});
