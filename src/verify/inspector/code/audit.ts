import type { Edit } from "../edits.ts";
import { Comparison } from "./compare.ts";
import { outlines } from "./files.ts";
import { type Guarded, guardedIn, pathOf } from "./guarded.ts";
import { type Hazard, newHazards } from "./hazards.ts";
import { type TestChange, withLoosenings } from "./loosening.ts";
import { type Unit, within } from "./outline.ts";
import { type Pairing, pair } from "./pairing.ts";
import { reach, rowCount } from "./reach.ts";

export interface Audit {
  changes: TestChange[];
  /** The tests that are new, and those whose tables gained rows. */
  fresh: Guarded[];
  grown: Guarded[];
  hazards: Hazard[];
  files: Record<"old" | "now", Unit[]>;
}

/** Rust's `mod tests;` may go with its file, whose tests are judged by themselves. */
const wentWithFile = ({ name }: Guarded, edits: Edit[]): boolean =>
  name.startsWith("mod ") &&
  edits.some(({ path, after }) => !after && path.replace(/(\/mod)?\.rs$/, "").endsWith(`/${name.slice(4)}`));

function withMoreRows({ kept, altered }: Pairing, old: Unit[], now: Unit[]): Guarded[] {
  const before = new Map(old.map((file) => [file.file.path, rowCount(within(file, true))]));
  const grew = now.filter((file) => rowCount(within(file, true)) > (before.get(file.file.path) ?? 0));
  const paths = new Set(grew.map(({ file }) => file.path));
  const twins = altered.flatMap(({ of, twin }): [Guarded, Guarded][] => (twin?.title === of.title ? [[of, twin]] : []));
  return (paths.size > 0 ? [...kept, ...twins] : [])
    .filter(([, twin]) => twin.kind === "test" && paths.has(pathOf(twin)))
    .filter(([was, twin]) => rowCount(reach(twin.unit)) > rowCount(reach(was.unit)))
    .map(([, twin]) => twin);
}

/** What became of the tests in the edited files. */
export async function audit(edits: Edit[], signal?: AbortSignal): Promise<Audit> {
  const changed = edits.filter((edit) => edit.old !== edit.now);
  const old = await outlines(changed, "old", signal);
  const now = await outlines(changed, "now", signal);
  const comparison = new Comparison(old, now);
  const pairing = pair(old.flatMap(guardedIn), now.flatMap(guardedIn), comparison);
  const altered = pairing.altered.filter(({ of }) => !wentWithFile(of, changed));
  return {
    changes: withLoosenings(altered, pairing.fresh, comparison),
    fresh: pairing.fresh.filter(({ kind }) => kind === "test"),
    grown: withMoreRows(pairing, old, now),
    hazards: newHazards(old, now),
    files: { old, now },
  };
}
