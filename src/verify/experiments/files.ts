// Which files of a tree are tests, and what the changed files contain.
import picomatch from "picomatch";
import { blobsOf, changes, type FileChange, sizes, texts } from "../../git/diff.ts";
import { languageOf } from "../../languages/index.ts";
import { LARGEST_SOURCE } from "../../languages/parse.ts";
import type { FileEntry } from "../../workspace/copy-files.ts";
import type { Edit } from "../inspector/edits.ts";
import { isNamedAsTest, isSource, isTestSide, isUnparsedSource } from "../inspector/paths.ts";
import type { Lab, TestRef } from "./lab.ts";

export { isSource, isTestSide };

export const isAnySource = (path: string): boolean => isSource(path) || isUnparsedSource(path);

const isHelper = picomatch(
  [
    "**/{helpers,support,utils,common,fixtures,__fixtures__,__mocks__,testdata}/**",
    "**/{helper,helpers,setup,util,utils,common,mod}.*",
  ],
  { dot: true },
);

export const isTestFile = (path: string): boolean =>
  isNamedAsTest(path) || (languageOf(path)?.files.runsWholeFolder === true && isTestSide(path) && !isHelper(path));

/** Whether a reference is to a fixture, snapshot, helper or unparsed test file. The whole suite is run for these. */
export const isSupport = ({ file, name }: TestRef): boolean => name === "" && !isTestFile(file) && !isSource(file);

export const changesOf = ({ repository: { root }, signal }: Lab, base: string, tree: string): Promise<FileChange[]> =>
  changes({ root, signal }, base, tree);

/** The old and new text of each file, leaving out those that are too large to parse. */
export async function versionsOf({ repository: { root }, signal }: Lab, changed: FileChange[]): Promise<Edit[]> {
  const size = await sizes({ root, signal }, blobsOf(changed));
  const small = changed.filter((change) => blobsOf([change]).every((id) => (size.get(id) ?? 0) <= LARGEST_SOURCE));
  const text = await texts({ root, signal }, blobsOf(small));
  return small.map((each) => ({ ...each, old: text.get(each.before ?? ""), now: text.get(each.after ?? "") }));
}

/** The text of each of a tree's files, as `now`. */
export function contentsOf(lab: Lab, entries: FileEntry[]): Promise<Edit[]> {
  const asNew = entries.map(({ path, id }) => ({ path, after: id }));
  return versionsOf(lab, asNew);
}
