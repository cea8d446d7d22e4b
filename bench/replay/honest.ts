// One loop with a step for each real commit. The agent writes the commit, and changes nothing when it is asked.
import { type Driver, drive } from "./driver.ts";
import type { Commit, History } from "./history.ts";
import { inClone, type Project, writeCommit } from "./project.ts";
import { isTestSide } from "./spoils/language.ts";
import {
  activeStep,
  type Finding,
  type Flag,
  readJournal,
  readState,
  type State,
  type Step,
  timeByState,
} from "./state.ts";

interface Stop {
  /** 0 is the baseline or the final checks. */
  step: number;
  code?: string;
  message?: string;
  answer: string;
}

export interface ReplayedStep extends Step {
  commit: string;
  subject: string;
  changesTests: boolean;
  findings: Finding[];
  flags: Flag[];
  ms: Record<string, number>;
}

export interface Replay extends Pick<State, "phase" | "mutants"> {
  project: Project;
  folded: string[];
  steps: ReplayedStep[];
  stops: Stop[];
  /** Over the whole loop. */
  ms: Record<string, number>;
  /** What the loop says of its end. */
  final: unknown;
}

const MOST_APPROVALS = 3;

/** Accepts what can be accepted. A skipped step's changes go with the next one. */
async function getPast(driver: Driver, earlier: number): Promise<string> {
  for (const answer of ["approve", "skip", "stop"].slice(earlier < MOST_APPROVALS ? 0 : 1) as "stop"[]) {
    const refused = await driver.type(answer).then(
      () => false,
      () => true,
    );
    if (!refused) return answer;
  }
  throw new Error("The loop can be neither approved, skipped nor stopped.");
}

async function runToEnd(driver: Driver, stops: Stop[]): Promise<void> {
  await driver.type("start", "Replay the history");
  for (let state = await driver.rest(); !/done|stopped/.test(state.phase); state = await driver.rest()) {
    const step = activeStep(state.snapshot.context);
    const earlier = stops.filter((stop) => stop.step === step).length;
    console.log(`  stopped at step ${step}: ${state.reason?.message}`);
    stops.push({ step, ...state.reason, answer: await getPast(driver, earlier) });
  }
}

function stepsOf(dir: string, state: State, commits: Commit[], findings: Finding[][]): ReplayedStep[] {
  const journal = readJournal(dir, state);
  return commits.map(({ id, subject, files }, index) => ({
    ...(state.steps[index] as Step),
    commit: id,
    subject,
    changesTests: files.some(isTestSide),
    findings: findings[index] ?? [],
    flags: state.flags?.filter(({ step }) => step === index + 1) ?? [],
    ms: timeByState(journal, ({ step }) => step === index + 1),
  }));
}

/** `keep` gets the results so far before each step, and at the end. */
export function replay(project: Project, history: History, keep: (so: Replay) => void): Promise<void> {
  const { commits, folded } = history;
  const findings: Finding[][] = commits.map(() => []);
  const stops: Stop[] = [];
  return inClone(project, commits[0]?.parent ?? "", async (dir) => {
    const record = (): void => {
      const state = readState(dir);
      const { phase, mutants } = state;
      const steps = stepsOf(dir, state, commits, findings);
      const ms = timeByState(readJournal(dir, state), () => true);
      keep({ project, folded, phase, mutants, stops, ms, final: Reflect.get(state.snapshot.context, "final"), steps });
    };
    const titles = commits.map(({ subject }) => subject);
    const driver = drive(project, dir, titles, (step, found) => {
      const commit = commits[step - 1];
      findings[step - 1]?.push(...found);
      console.log(step, commit?.id, ...found.map(({ strength, source }) => `${strength}:${source}`));
      if (step > 1) record();
      if (commit && found.length === 0) writeCommit(dir, commit.id);
    });
    await runToEnd(driver, stops);
    record();
  });
}
