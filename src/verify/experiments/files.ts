import picomatch from "picomatch";
import { blobsOf, type Change, changes, sizes, texts } from "../../git/diff.ts";
import { isCode, isNamedAsTest, isTestSide } from "../inspector/paths.ts";
import type { Lab, TestRef } from "./lab.ts";

// Which files of a tree are tests and which are source, and what they hold.

export { isTestSide };

const LARGEST_PARSED = 500_000;

/** Code that builds or configures the project, or that nobody wrote by hand. */
const isTooling = picomatch(
  [
    "**/{node_modules,vendor,dist,.*}/**",
    "**/{*.{config,conf,workspace,min}.*,*.d.{ts,mts,cts},.*}",
    "**/{setup.py,noxfile.py,build.rs,gulpfile.*,Gruntfile.*,*.pb.go,*_pb2.py}",
  ],
  { dot: true },
);

export const isSource = (path: string): boolean => isCode(path) && !isTestSide(path) && !isTooling(path);

const isHelper = picomatch(
  [
    "**/{helpers,support,utils,common,fixtures,__fixtures__,__mocks__,testdata}/**",
    "**/{helper,helpers,setup,util,utils,common,mod}.*",
  ],
  { dot: true },
);

/** Mocha, node:test and Cargo take any file in their folder for tests. */
export const isTestFile = (path: string): boolean =>
  isNamedAsTest(path) || (isCode(path) && isTestSide(path) && !/\.(py|go)$/.test(path) && !isHelper(path));

/** Whether it stands for a fixture, snapshot or helper, which any test may use. */
export const isSupport = ({ file, name }: TestRef): boolean => name === "" && !isTestFile(file) && !isSource(file);

export const changesOf = ({ repository: { root }, signal }: Lab, base: string, tree: string): Promise<Change[]> =>
  changes({ root, signal }, base, tree);

export interface Versions {
  path: string;
  before?: string;
  after?: string;
}

/** The old and new text of each file, leaving out those that are too large to parse. */
export async function versionsOf({ repository: { root }, signal }: Lab, changed: Change[]): Promise<Versions[]> {
  const size = await sizes({ root, signal }, blobsOf(changed));
  const small = changed.filter((change) => blobsOf([change]).every((id) => (size.get(id) ?? 0) <= LARGEST_PARSED));
  const text = await texts({ root, signal }, blobsOf(small));
  return small.map(({ path, before = "", after = "" }) => ({ path, before: text.get(before), after: text.get(after) }));
}
