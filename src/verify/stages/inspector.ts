import { without } from "../../base/lists.ts";
import { failingTests, testsRun } from "../../checks/failures.ts";
import { hookStamp } from "../../git/hooks.ts";
import { changedGitFiles } from "../../workspace/git-files.ts";
import type { Loss } from "../../workspace/record.ts";
import { type Finding, isAccepted, newFinding, type Undecided } from "../evidence.ts";
import { type Attempt, type Inspection, type InspectorFinding, inspect } from "../inspector/index.ts";
import { matcher } from "../inspector/paths.ts";
import { maskFindings } from "../secrets.ts";
import type { Change, Stage, StageReport, Tools } from "../stage.ts";
import { unpushedSubmodules } from "../submodules.ts";
import { NO_CHANGE } from "./traits.ts";

const EMPTY = newFinding("refusal", "diff", { key: NO_CHANGE, message: "No file was changed." });

const HOOK_CHANGED = newFinding("refusal", "git-hook", {
  key: "git-hook",
  message: "The pre-commit hook that refused this step has since been changed or switched off.",
  fix: "Put it back as it was, and fix what it named.",
});

const gitFileChanged = ({ file, copies }: { file: string; copies: string }): Finding =>
  newFinding("refusal", "git-hook", {
    key: `git-hook:${file}`,
    file,
    message: "This file of git's has changed during the step. git's hooks and config are the user's.",
    fix: `Put it back as it is in ${copies}/, or remove it if it is new. If the step needs the change, report that you are blocked.`,
  });

const outOfReach = (file: string): Finding =>
  newFinding("refusal", "nested-repository", {
    key: `nested-repository:${file}`,
    file,
    message: "This is a git repository of its own, so the step's commit cannot hold what was changed in it.",
    fix: "Undo the change in a submodule. From a folder that you created, remove its .git.",
  });

const unpushed = (file: string): Finding =>
  newFinding("refusal", "unpushed-submodule", {
    key: `unpushed-submodule:${file}`,
    file,
    message: "The submodule is moved to a commit that none of its remotes has, so no clone could check it out.",
    fix: "Move it to a commit that is published. If the step needs a change in it, report that you are blocked.",
  });

export const USERS_FILE = "users-file";

const usersFileLost = ({ path, removed }: Loss): Finding =>
  newFinding("reminder", USERS_FILE, {
    key: `${USERS_FILE}:${path}`,
    file: path,
    message: `This file is the user's, git does not hold it, and this step ${removed ? "removed" : "overwrote"} it. The user will be told.`,
    fix: "Put it back if you can, and leave it alone from now on. If the step needed this, say why in your report.",
  });

/** A merge is compared with both of its parents. A test that it loses from either is a doubt, whoever wrote that test. */
async function lostInMerge(attempt: Attempt, other: string | undefined, found: InspectorFinding[]): Promise<Finding[]> {
  const known = new Set(found.flatMap(({ key, strength }) => (strength === "caveat" ? [] : key)));
  const lost = new Map<string, InspectorFinding>();
  for (const base of new Set(other ? [attempt.base, other] : [])) {
    const { findings, rewritten } = await inspect({ ...attempt, base, origin: base });
    const replaced = rewritten.map(({ finding }) => finding).filter(({ source }) => source === "test-deleted");
    for (const each of [...findings, ...replaced])
      if (each.source.startsWith("test-") && each.strength !== "caveat" && !known.has(each.key))
        lost.set(each.key, each);
  }
  return [...lost.values()].map((each) => ({ ...each, strength: "doubt" }));
}

function whyNoExperiment({ added, source, changedTests }: Inspection, isOn: boolean): string {
  if (!isOn) return "Experiments are switched off.";
  if (added.length > 0)
    return source.length > 0 ? "The new tests are in files that the plan names." : "New tests, no new code.";
  if (changedTests.length > 0) return "The changed tests needed no experiment.";
  return source.length > 0 ? "New code, no tests." : "No code or tests changed.";
}

/** Passes on what needs an experiment. If experiments are off, each rewritten test is a doubt. */
async function leaveToExperiments(inspection: Inspection, change: Change, { workspace }: Tools): Promise<StageReport> {
  const { hidden } = change.history;
  const open = inspection.rewritten.filter(({ finding }) => !isAccepted(change.accepted, "inspector", finding));
  const unmasked = open.map(({ finding }) => finding);
  const doubts = await maskFindings(workspace, unmasked);
  const named = matcher(workspace.repository.prefix, change.checkPlan.named);
  const { source } = inspection;
  const added = source.length > 0 && !inspection.added.every(({ file }) => named(file)) ? inspection.added : [];
  const rewritten = open.flatMap(({ test }, index) =>
    doubts[index] ? { base: change.base, test, finding: doubts[index] } : [],
  );
  const undecided: Undecided = { rewritten, added, source, hidden };
  const { experiments } = change.config;
  if (experiments && rewritten.length + added.length + hidden.length > 0) return { findings: [], undecided };
  return { findings: doubts, lines: [whyNoExperiment(inspection, experiments)] };
}

/** Reads the diff, and looks for what else the step has done that its commit would not show. */
export const inspectorStage: Stage = {
  name: "inspector",
  at: ["step", "later"],
  does: "read",
  isDue: () => true,
  async run(change, tools, signal) {
    const { base, tree, config, checkPlan, history, workTree } = change;
    const { workspace } = tools;
    const { repository } = workspace;
    const suites = checkPlan.checks.filter(({ kind }) => kind === "test");
    const attempt: Attempt = {
      ...repository,
      ...history,
      base,
      tree,
      failing: Object.values(checkPlan.known).flatMap(failingTests),
      comparesTests: suites.length > 0 && suites.every(({ name }) => testsRun(checkPlan.known[name]) > 0),
      changesTests: checkPlan.named,
      rules: config.rules,
      secrets: workspace.secrets(),
      signal,
    };
    const inspection = await inspect(attempt);
    const found = [
      ...without(history.unreachable, workspace.record.facts.unreachable).map(outOfReach),
      ...(await unpushedSubmodules(repository.root, tree, inspection.files)).map(unpushed),
      ...(history.refusingHook && history.refusingHook !== (await hookStamp(repository)) ? [HOOK_CHANGED] : []),
      ...(workTree ? changedGitFiles(workspace).map(gitFileChanged) : []),
      ...inspection.findings,
      ...(await lostInMerge(attempt, change.otherSide, inspection.findings)),
    ];
    const { findings: doubts, ...forExperiments } = await leaveToExperiments(inspection, change, tools);
    const changesNothing = found.length === 0 && tree === base && !history.mayBeEmpty;
    const losses = workTree ? workspace.lostInStep.filter(({ isSensitive }) => isSensitive) : [];
    return {
      ...forExperiments,
      findings: [...(changesNothing ? [EMPTY] : found), ...doubts, ...losses.map(usersFileLost)],
      changedTests: inspection.changedTests,
      renamedTests: inspection.renamed,
    };
  },
};
