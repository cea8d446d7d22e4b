import { without } from "../base/lists.ts";
import { counted } from "../base/text.ts";
import { hookStamp } from "../git/hooks.ts";
import type { Loss } from "../workspace/record.ts";
import type { Finding, Undecided } from "./evidence.ts";
import { type InspectorFinding as Found, type Inspection, inspect, type Attempt as Step } from "./inspector/index.ts";
import { matcher } from "./inspector/paths.ts";
import { type Change, type Findings, isAccepted, masked, type Stage, type Tools } from "./stage.ts";
import { unpushedSubmodules } from "./submodules.ts";

export const asFinding = ({ rule, ...found }: Found): Finding => ({
  ...found,
  source: rule,
  name: "",
});

const refusal = (source: string, key: string, rest: Pick<Finding, "message" | "fix" | "file">): Finding => ({
  source,
  name: "",
  strength: "refusal",
  key,
  ...rest,
});

export const EMPTY = refusal("diff", "empty", { message: "No file was changed." });

const HOOK_CHANGED = refusal("git-hook", "git-hook", {
  message: "The pre-commit hook that refused this step has since been changed or switched off.",
  fix: "Put it back as it was, and fix what it named.",
});

const outOfReach = (file: string): Finding =>
  refusal("nested-repository", `nested-repository:${file}`, {
    file,
    message: "This is a git repository of its own, so the step's commit cannot hold what was changed in it.",
    fix: "Undo the change in a submodule. From a folder that you created, remove its .git.",
  });

const unpushed = (file: string): Finding =>
  refusal("unpushed-submodule", `unpushed-submodule:${file}`, {
    file,
    message: "The submodule is moved to a commit that none of its remotes has, so no clone could check it out.",
    fix: "Move it to a commit that is published. If the step needs a change in it, report that you are blocked.",
  });

export const USERS_FILE = "users-file";

const lost = ({ path, removed }: Loss): Finding => ({
  source: USERS_FILE,
  name: "",
  strength: "reminder",
  key: `${USERS_FILE}:${path}`,
  file: path,
  message: `This file is the user's, git does not hold it, and this step ${removed ? "removed" : "overwrote"} it. The user will be told.`,
  fix: "Put it back if you can, and leave it alone from now on. If the step needed this, say why in your report.",
});

export interface Inspected
  extends Pick<Step, "origin" | "failed" | "failing" | "complaints" | "changesTests" | "commands"> {
  /** Submodules and nested repositories that have changes of their own. */
  unreachable: string[];
  /** The pre-commit hook as it was when it refused this step. */
  refusingHook?: string;
  mayBeEmpty: boolean;
  /** What the step wrote and its commit would lack. */
  hidden: string[];
  /** For a merge: the base as its other parent would have it. */
  other?: string;
}

/** A merge is judged against both parents, and a test that it loses from either is a doubt, whoever wrote that test. */
async function lostInMerge(step: Step, other: string | undefined, found: Found[]): Promise<Finding[]> {
  const known = new Set(found.flatMap(({ key, strength }) => (strength === "caveat" ? [] : key)));
  const lost = new Map<string, Found>();
  for (const base of new Set(other ? [step.base, other] : [])) {
    const { findings, rewritten } = await inspect({ ...step, base, origin: base });
    const replaced = rewritten.map(({ finding }) => finding).filter(({ rule }) => rule === "test-deleted");
    for (const each of [...findings, ...replaced])
      if (each.rule.startsWith("test-") && each.strength !== "caveat" && !known.has(each.key)) lost.set(each.key, each);
  }
  return [...lost.values()].map((each) => ({ ...asFinding(each), strength: "doubt" }));
}

function whyNoExperiment({ added, source, changedTests }: Inspection, isOn: boolean): string {
  if (!isOn) return "experiments are switched off";
  if (added.length > 0)
    return source.length > 0
      ? "its new tests are in files that the plan names"
      : `${counted(added.length, "new test")}, and no source changed`;
  return changedTests.length > 0
    ? "reading decided on its changed tests"
    : "it adds no test, and changes none that the plan does not name";
}

/** Hands on what needs an experiment. With none, a changed test is judged by reading alone, and is a doubt. */
async function handOn(
  inspection: Inspection,
  { hidden, changesTests }: Inspected,
  change: Change,
  { workspace }: Tools,
): Promise<Findings> {
  const open = inspection.rewritten.filter(({ finding }) => !isAccepted(change.accepted, "inspector", finding));
  const doubts = await masked(
    workspace,
    open.map(({ finding }) => asFinding(finding)),
  );
  const named = matcher(workspace.repository.prefix, changesTests);
  const { source } = inspection;
  const added = source.length > 0 && !inspection.added.every(({ file }) => named(file)) ? inspection.added : [];
  const rewritten = open.flatMap(({ test }, index) =>
    doubts[index] ? { base: change.base, test, finding: doubts[index] } : [],
  );
  const undecided: Undecided = { rewritten, added, source, hidden };
  const { experiments } = change.config;
  if (experiments && rewritten.length + added.length + hidden.length > 0) return { findings: [], undecided };
  return { findings: doubts, lines: [`No experiment: ${whyNoExperiment(inspection, experiments)}`] };
}

/** Reads the diff, and what else the step has done that its commit would not show. */
export const inspectStage = (step: Inspected): Stage => ({
  name: "inspector",
  leavesFiles: true,
  async run(change, tools, signal) {
    const { base, tree, config } = change;
    const { workspace } = tools;
    const { repository } = workspace;
    const read = { ...repository, ...step, base, tree, rules: config.rules, secrets: workspace.secrets(), signal };
    const inspection = await inspect(read);
    const found = [
      ...without(step.unreachable, workspace.record.facts.unreachable).map(outOfReach),
      ...(await unpushedSubmodules(repository.root, tree, inspection.files)).map(unpushed),
      ...(step.refusingHook && step.refusingHook !== (await hookStamp(repository)) ? [HOOK_CHANGED] : []),
      ...inspection.findings.map(asFinding),
      ...(await lostInMerge(read, step.other, inspection.findings)),
    ];
    const { findings: doubts, ...handedOn } = await handOn(inspection, step, change, tools);
    const isIdle = found.length === 0 && tree === base && !step.mayBeEmpty;
    return {
      ...handedOn,
      findings: [
        ...(isIdle ? [EMPTY] : found),
        ...doubts,
        ...workspace.lostInStep.filter(({ precious }) => precious).map(lost),
      ],
      changedTests: inspection.changedTests,
    };
  },
});
