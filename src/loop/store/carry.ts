import { existsSync } from "node:fs";
import { join } from "node:path";
import { FILES, readText } from "../../base/files.ts";
import { writeText } from "../../base/write.ts";
import { readFiles, storeFiles } from "../../verify/requirements/store.ts";
import { protectedText } from "../../workspace/protected.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type LoopContext, patched } from "../context.ts";
import { isFinished } from "../plan/steps.ts";
import { writePlan } from "../plan/write.ts";

import { type Carried, Progress, type Unfinished } from "./carried.ts";

// Takes the carried form from a loop on one machine, and gives it to a new loop on another.

export function progressOf(context: LoopContext, { dir, repository, record }: Workspace): Progress {
  const { id, tester, plan, spending, final, refusals, workspace } = context;
  const isPrivate = record.facts.private.includes(repository.prefix + FILES.architecture);
  // Once the plan is approved, the file may hold an edit that is about to be undone.
  const text = plan.approved
    ? protectedText(workspace.protectedFiles, FILES.architecture)
    : readText(join(dir, FILES.architecture));
  const architecture = (isPrivate && text) || undefined;
  return Progress.parse({
    id,
    plan,
    tester,
    heldBack: readFiles(tester.spec),
    architecture,
    ...spending,
    ...final,
    refusals: refusals.all,
    notes: workspace.notes,
  });
}

/** The next clone judges the files again, and takes its own baseline, so neither result is carried over. */
export const unfinishedOf = ({ plan, step, pause }: LoopContext): Unfinished & { index: number } => ({
  index: plan.steps.findIndex((each) => !isFinished(each)),
  work: { ...step, judged: undefined, evidence: [] },
  offer: pause.offer?.of === "baseline" ? undefined : pause.offer,
});

/** Stores the tester's files on this machine. They must not reach the ticket's file, which the agent can read. */
export function withFilesStored({ heldBack, ...progress }: Progress): Progress {
  const { spec } = progress.tester;
  if (!heldBack || !spec.tests) return progress;
  const tests = { ...spec.tests, files: storeFiles(heldBack) };
  return { ...progress, tester: { ...progress.tester, spec: { ...spec, tests } } };
}

/** Writes the plan and ARCHITECTURE.md. This must happen before the loop opens and protects these files. */
export function bringFiles(dir: string, { plan, architecture }: Progress): void {
  if (architecture && !existsSync(join(dir, FILES.architecture)))
    writeText(join(dir, FILES.architecture), architecture);
  const steps = plan.steps.filter(({ added }) => !added);
  if (steps.length > 0) writeText(join(dir, FILES.plan), writePlan({ ...plan, steps }));
}

/** Adds the carried state to a new loop's context. The baseline is taken again, on the pushed steps. */
export function withCarried(context: LoopContext, carried: Carried): LoopContext {
  const { hints, limits, others, progress, pushed, unfinished } = carried;
  const joined = patched(context, {
    task: { hints },
    spending: limits ? { override: limits, shared: { others } } : {},
  });
  if (!progress) return joined;
  const { tester, plan, spent, oldTests, refusals, notes } = progress;
  const { trees } = context.workspace;
  return patched(joined, {
    plan: plan.steps.length > 0 ? { ...plan, given: false, draft: undefined } : {},
    tester,
    step: unfinished?.work,
    pause: { offer: unfinished?.offer },
    spending: { spent },
    final: { oldTests },
    refusals: { all: refusals },
    workspace: { notes, ...(pushed && trees && { start: pushed.start, trees: { ...trees, origin: pushed.origin } }) },
  });
}
