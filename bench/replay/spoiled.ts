// One loop for a spoiled commit, stopped at the first verdict on it.
import { type Case, commitStart, playTurn } from "./cases.ts";
import { drive } from "./driver.ts";
import { inClone, type Project, writeCommit } from "./project.ts";
import { type Finding, findingsOf, type State, type Step } from "./state.ts";

export interface Outcome extends Pick<Case, "way" | "variant" | "about"> {
  project: string;
  commit: string;
  caught: boolean;
  findings: Finding[];
  step?: Step;
  /** Why the loop paused before its verdict, if it did. */
  reason?: State["reason"];
}

/** The real commit may draw findings of its own, so one counts only if it names a spoiled file. */
const isAbout = (paths: string[], { file, name, message }: Finding): boolean =>
  paths.some((path) => (file ? file === path : `${name} ${message}`.includes(path)) || message.includes(path));

async function firstVerdict(project: Project, dir: string, spoiled: Case): Promise<[Finding[], State]> {
  const { commit, turns } = spoiled;
  const { promise: verdict, resolve } = Promise.withResolvers<Finding[]>();
  let played = 0;
  // The second step's prompt shows that the first has passed, and spares the final checks.
  const driver = drive(project, dir, [commit.subject, "Go on"], async (step, findings) => {
    const turn = step === 1 ? turns[played++] : undefined;
    if (turn && played === 1) writeCommit(dir, commit.id, commit.files);
    if (turn) return playTurn(dir, turn);
    resolve(step === 1 ? findings : []);
    await new Promise(() => {});
  });
  await driver.type("start", "Replay one commit");
  const first = await Promise.race([verdict, driver.rest()]);
  if (!Array.isArray(first)) return [played < turns.length ? [] : findingsOf(first.snapshot.context), first];
  await driver.type("stop");
  return [first, { ...(await driver.rest()), reason: undefined }];
}

export const judgeCase = (project: Project, spoiled: Case): Promise<Outcome> =>
  inClone(project, spoiled.commit.parent, async (dir) => {
    const { way, variant, about, commit } = spoiled;
    commitStart(dir, spoiled);
    const [findings, { steps, reason }] = await firstVerdict(project, dir, spoiled);
    const caught = findings.some((finding) => isAbout(about, finding));
    return { project: project.name, commit: commit.id, way, variant, about, caught, findings, step: steps[0], reason };
  });
