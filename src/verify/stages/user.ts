import { relative } from "node:path/posix";
import picomatch from "picomatch";
import { cut } from "../../base/excerpt.ts";
import { FILES } from "../../base/files.ts";
import { sha256 } from "../../base/hash.ts";
import { without } from "../../base/lists.ts";
import { lines, oneLine, some } from "../../base/text.ts";
import { fingerprint } from "../../checks/failures.ts";
import { withoutDir } from "../../checks/tidy.ts";
import { git } from "../../git/git.ts";
import type { Repository } from "../../git/repository.ts";
import { carry } from "../../git/trees.ts";
import { type Finding, newFinding } from "../evidence.ts";
import { inFolderOf, runContextFor, timeLimit, withLog } from "../run-checks.ts";
import type { Change, Stage } from "../stage.ts";
import { askAbout, objection, TOO_LARGE } from "./review.ts";
import type { StageFile } from "./stage-files.ts";

// The three kinds of stage that a user can add: a command, a sign-off and a reviewer.

/** The prefix keeps the user's stages apart from the built-in ones. A finding's rule has no prefix. */
export const stageName = ({ name }: StageFile): string => `stages/${name}`;

/** A glob also covers what is inside the folders that it matches. With no slash it matches at any depth, as in .gitignore. */
function matcherOf(globs: string[]): (path: string) => boolean {
  const anchored = globs.map((glob) =>
    (/\/./.test(glob) ? glob.replace(/^\.?\//, "") : `**/${glob}`).replace(/\/$/, ""),
  );
  const matches = picomatch(
    anchored.flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true },
  );
  return (path) => anchored.some((glob) => path.startsWith(`${glob}/`)) || matches(path);
}

/** The changed paths that the stage is about. A glob that begins with `!` leaves paths out. */
function covered({ files }: StageFile, { paths, prefix }: Pick<Change, "paths" | "prefix">): string[] {
  const wanted = files.filter((glob) => !glob.startsWith("!"));
  const isWanted = wanted.length > 0 ? matcherOf(wanted) : (): boolean => true;
  const isLeftOut = matcherOf(without(files, wanted).map((glob) => glob.slice(1)));
  return paths.filter((path) => {
    const fromProject = relative(`/${prefix}`, `/${path}`);
    return isWanted(fromProject) && !isLeftOut(fromProject);
  });
}

const touches = (file: StageFile, change: Change): boolean =>
  covered(file, change).length > 0 || (file.files.length === 0 && change.at === file.at);

/** `base`, with only the part of the change that the stage is about. */
function coveredTree(file: StageFile, change: Change, repository: Repository, to = change.tree): Promise<string> {
  const only = (path: string): boolean => covered(file, { ...change, paths: [path] }).length > 0;
  return carry(repository, { from: change.base, to, only }, change.base, "change");
}

const strengthOf = ({ onFail }: StageFile): Finding["strength"] => (onFail === "doubt" ? "doubt" : "refusal");

/** A command judges files, which a merge changes. So it runs on a landing's merge too. */
const commandStage = (file: StageFile, command: string): Stage => ({
  name: stageName(file),
  at: [file.at, "later", "merge"],
  does: "run",
  sendsBackAtEnd: true,
  isDue: (change) => touches(file, change) && (change.at !== "merge" || change.checkPlan.changedByOthers.length > 0),
  scopeOf: (change) => (change.at === "later" && file.at === "step" ? change : (change.whole ?? change)),
  async run(change, tools, signal) {
    const context = runContextFor(change, tools, signal);
    const timeoutMs = timeLimit(context, { name: this.name });
    const { outcome, output, log } = await inFolderOf(change, context, async ({ dir, env }) => {
      const result = await withLog(context, this.name, (logFile) =>
        tools.exec(command, { cwd: dir, env, timeoutMs, signal, logFile }),
      );
      return { ...result, output: withoutDir(result.output, dir) };
    });
    if (outcome === "passed") return { findings: [], lines: [`The stage ${file.name} passes.`] };
    if (outcome === "missing") {
      const why = `The stage ${file.name} could not start \`${oneLine(command)}\`. Install what it needs, or fix its file in ${FILES.stages}.`;
      return { findings: [], why: lines(why, cut(output, 600)) };
    }
    const what = outcome === "timeout" ? "did not end in time" : "failed";
    const message = lines(`\`${oneLine(command)}\` ${what}.`, cut(output, 4000));
    // The output may differ on each run, so the user's acceptance holds for any failure of this stage.
    const acceptedKey = change.accepted.find(({ stage }) => stage === this.name)?.key;
    const key = acceptedKey ?? `${file.name}:${fingerprint([{ name: "", message }])}`;
    const fix = cut(file.body, 2000) || undefined;
    return { findings: [newFinding(strengthOf(file), file.name, { message, fix, key })], log };
  },
});

/** The lines that a diff adds and removes, with the names of their files. A binary file is known by its content. */
async function changedLines({ root }: Repository, from: string, to: string): Promise<string[]> {
  const patch = await git(root, ["diff-tree", "-p", "--unified=0", "--binary", from, to]);
  return patch.split("\n").filter((line) => !/^(@@|index )/.test(line));
}

/** Whether a merge's repair has only chosen among the lines of the two sides, and has written none of its own. */
async function onlyResolvesConflicts(
  file: StageFile,
  change: Change,
  repository: Repository,
  own: string[],
): Promise<boolean> {
  if (change.at !== "step" || !change.otherSide) return false;
  const otherSide = await coveredTree(file, change, repository, change.otherSide);
  const others = await changedLines(repository, change.base, otherSide);
  return without(own, others).length === 0;
}

const signOffStage = (file: StageFile): Stage => ({
  name: stageName(file),
  at: [file.at, "later"],
  does: "read",
  isDue: (change) => covered(file, change).length > 0,
  async run(change, { workspace: { repository } }) {
    const changed = await changedLines(repository, change.base, await coveredTree(file, change, repository));
    const key = `${file.name}:${sha256(changed.join("\n"), 12)}`;
    if (change.signedOff.includes(key) || (await onlyResolvesConflicts(file, change, repository, changed)))
      return { findings: [] };
    const paths = covered(file, change);
    const message = lines(`The change to ${some(paths)} needs a sign-off.`, cut(file.body, 600));
    return { findings: [newFinding("flag", file.name, { file: paths[0], message, key })] };
  },
});

const reviewerStage = (file: StageFile): Stage => ({
  name: stageName(file),
  at: [file.at, "later"],
  does: "ask",
  sendsBackAtEnd: true,
  isDue: (change) => covered(file, change).length > 0,
  async run(change, tools) {
    const tree = await coveredTree(file, change, tools.workspace.repository);
    const values = { instructions: file.body, title: change.title, files: file.files.join(", ") };
    const answer = await askAbout({ stage: this.name, prompt: "stage", values }, { ...change, tree }, tools);
    const { findings, why } = answer ?? { findings: [objection(TOO_LARGE)] };
    return {
      findings: findings.map((finding) => ({ ...finding, source: file.name, strength: strengthOf(file) })),
      lines: findings.length === 0 ? [`The stage ${file.name} passes.`] : [],
      why,
    };
  },
});

export function userStage(file: StageFile): Stage {
  if (file.run) return commandStage(file, file.run);
  return file.signOff ? signOffStage(file) : reviewerStage(file);
}

/** A line for the approval, which shows each command that the loop will run. */
export function describeStageFile({ name, files, at, run, signOff }: StageFile): string {
  const when = `${at === "end" ? "at the end" : "at each step"}${files.length > 0 ? `, for ${files.join(", ")}` : ""}`;
  return `Your stage ${name}, ${when}: ${run ?? (signOff ? "you sign off" : "a model reviews")}`;
}
