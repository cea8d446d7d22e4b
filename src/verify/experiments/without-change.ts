import type { FileChange } from "../../git/diff.ts";
import { languageOf } from "../../languages/index.ts";
import { withTestsOf } from "../../languages/inline-tests.ts";
import type { Edit } from "../inspector/edits.ts";
import { versionsOf } from "./files.ts";
import { type Hollow, hollowed } from "./hollow.ts";
import type { Lab, Trees } from "./lab.ts";
import type { Variant } from "./run.ts";

/** The errors of a test that uses a name that does not exist. */
export const MISSING_NAME: RegExp =
  /is not a (function|constructor)|is not defined|NameError|NoMethodError|ImportError|ModuleNotFoundError|module '.*' has no attribute|Cannot find module/;

/** One way to take a change out of a tree. */
export interface Undone {
  variant: Variant;
  /** The version of the changed functions in this variant. "restored" is like "old", but new functions stay, emptied. */
  code: "old" | "restored" | "emptied" | "new";
  /** Some new names are missing in this variant. A test that fails only for that reason proves nothing. */
  lacksNames: boolean;
  /** So much of the change is gone that a test which still passes does not test the change. */
  isComplete: boolean;
  /** Even a test that checks nothing may fail here. So this variant is only tried when no other one loads. */
  isLastResort: boolean;
}

/** A changed source file in each of its versions. `old` is the old source with the new inline tests. */
type File = Hollow & { path: string; old?: string; hasSameNames: boolean };

/** The ways to take the change to these files out, in the order in which to try them. */
export async function withoutChange(lab: Lab, { base, tree }: Trees, source: FileChange[]): Promise<Undone[]> {
  const code = source.filter(({ path, after }) => after && languageOf(path));
  const files = await Promise.all((await versionsOf(lab, code)).map(read));
  const variant = (reverted: FileChange[], textOf: (file: File) => string | undefined): Variant => ({
    tree,
    from: { tree: base, paths: reverted.map(({ path }) => path) },
    texts: new Map(files.map((file) => [file.path, textOf(file) ?? ""])),
  });
  const existing = source.filter(({ before }) => before);
  return inOrder(files, {
    old: variant(source, (file) => file.old),
    restored: variant(existing, (file) => file.restored),
    mixed: variant(existing, (file) => (file.hasSameNames ? file.old : file.restored)),
    emptied: variant(existing, (file) => file.emptied),
  });
}

/** `mixed` uses the old version of each file that has no new names, which also undoes changes to top-level code. */
type Variants = Record<"old" | "restored" | "mixed" | "emptied", Variant>;

/** Tests of a new function would not load with the old files. So the function is first kept, and emptied. */
function inOrder(files: File[], { old, restored, mixed, emptied }: Variants): Undone[] {
  const hasNew = files.some((file) => file.hasNewFunction);
  const isEmptied = files.every((file) => file.restored === file.emptied);
  const isMixed = files.some((file) => file.hasSameNames && file.old !== file.restored);
  const ways: (Undone | false)[] = [
    hasNew && { variant: restored, code: "restored", lacksNames: !isEmptied, isComplete: true, isLastResort: false },
    hasNew && isMixed && { variant: mixed, code: "restored", lacksNames: true, isComplete: true, isLastResort: false },
    { variant: old, code: "old", lacksNames: hasNew, isComplete: true, isLastResort: hasNew },
    !hasNew && { variant: restored, code: "restored", lacksNames: !isEmptied, isComplete: false, isLastResort: true },
    !isEmptied && { variant: emptied, code: "emptied", lacksNames: false, isComplete: hasNew, isLastResort: true },
  ];
  return ways.filter((way) => way !== false);
}

/** The lines by which a file may re-export a name. */
const namingLines = (text: string): string =>
  text.match(/^(export|import|from|pub (use|mod)|mod|module\.exports|exports)\b.*|^\s+\w+,$/gm)?.join("\n") ?? "";

async function read({ path, old: before, now: after = "" }: Edit): Promise<File> {
  const hollow = await hollowed(path, before ?? "", after);
  if (before === undefined) return { ...hollow, path, hasSameNames: false };
  const old = await withTestsOf(path, before, after);
  return { ...hollow, path, old, hasSameNames: !hollow.hasNewFunction && namingLines(before) === namingLines(after) };
}
