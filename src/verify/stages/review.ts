import { without } from "../../base/lists.ts";
import { patch } from "../../git/diff.ts";
import { caveat, type Finding, findingsIn, newFinding } from "../evidence.ts";
import { objectionKey } from "../keys.ts";
import type { Change, Question, Stage, StageReport, Tools } from "../stage.ts";

const MAX_REVIEW_BYTES = 300_000;

export const objection = (message: string): Finding =>
  newFinding("refusal", "review", { kind: "objection", message, key: objectionKey(message) });

/** Each item of a list is an objection. Text with no list is one. */
function objectionsIn(reason: string): string[] {
  const [lead = "", ...items] = reason.split(/^(?:[-*•]|\d+[.)])[ \t]+/m).map((part) => part.trim());
  // Under a sentence that does not announce a list, the items are its details.
  return items.length > 0 && /^$|[:：*]$/.test(lead) ? items.filter(Boolean) : [reason];
}

/** The last line that gives a verdict counts. What stands before it is the reason. */
function readReview(text: string): Finding[] | undefined {
  const line = [...text.matchAll(/^[\s>*_#`]*verdict[*_`\s]*[:：][*_`\s]*(pass(?!.*verdict)|fail)(?:ed)?\b/gim)].at(-1);
  if (!line) return undefined;
  const reason = (
    text.slice(0, line.index).trim() || text.slice(line.index + line[0].length).replace(/^[\s*_`.,:-]+/, "")
  ).trim();
  return line[1]?.toLowerCase() === "pass"
    ? []
    : objectionsIn(reason || "The review failed, and gave no reason.").map(objection);
}

export const TOO_LARGE = `The diff is over ${MAX_REVIEW_BYTES} bytes, which is too much to review.`;

/** Asks a reviewer about the change's diff. Returns nothing if the diff is too large. */
export async function askAbout(
  { stage, prompt, values }: Question,
  { base, tree, accepted, objections }: Change,
  { workspace, ask }: Tools,
): Promise<StageReport | undefined> {
  const diff = await patch(workspace.repository.root, base, tree, MAX_REVIEW_BYTES);
  if (diff === undefined) return undefined;
  const settled = accepted.flatMap((each) => (each.stage === stage && each.message) || []);
  const earlier = without(objections[stage] ?? [], settled);
  const ending = await ask({ stage, prompt, values: { ...values, diff, accepted: settled, earlier } });
  const findings = ending.kind === "finished" ? readReview(ending.text) : undefined;
  return findings ? { findings } : { findings: [], why: "The review gave no verdict, and no answer is not a pass." };
}

/** A model compares a step's diff with ARCHITECTURE.md. */
export const reviewStage: Stage = {
  name: "review",
  at: ["step", "later"],
  does: "ask",
  raisesNoDoubt: true,
  isDue: ({ config, at, paths }) => config.review && (at === "step" || paths.length > 0),
  async run(change, tools) {
    const values = change.at === "step" ? {} : { step: { title: change.title } };
    const answer = await askAbout({ stage: this.name, prompt: "review", values }, change, tools);
    return answer ?? { findings: [objection(TOO_LARGE)] };
  },
};

/** A model compares the whole diff with the goal. Anything that it finds missing is a doubt. */
export const goalReviewStage: Stage = {
  name: "goal",
  at: ["end"],
  does: "ask",
  isDue: ({ config, base, tree, evidence }) =>
    config.review && base !== tree && findingsIn(evidence, "refusal").length === 0,
  async run(change, tools) {
    const answer = await askAbout({ stage: this.name, prompt: "final-review", values: {} }, change, tools);
    if (!answer)
      return { findings: [caveat("review", `The whole change was not compared with the goal. ${TOO_LARGE}`)] };
    return { ...answer, findings: answer.findings.map((each) => ({ ...each, strength: "doubt" })) };
  },
};
