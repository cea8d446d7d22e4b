import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Attempt, type Inspection, inspect } from "../../src/verify/inspector/index.ts";

/** Paths and their contents; null deletes. */
export type Files = Record<string, string | null>;

export interface Trees {
  root: string;
  tree(files: Files): string;
  step(before: Files, edits: Files, options?: Partial<Attempt>): Attempt;
  inspect(before: Files, edits: Files, options?: Partial<Attempt>): Promise<Inspection>;
  /** What the edits get, as `verdicts` gives it. */
  rules(before: Files, edits: Files, options?: Partial<Attempt>): Promise<string[]>;
  remove(): void;
}

/** Each kind of finding as "strength rule", and "rewritten" if an experiment must decide. */
const verdicts = ({ findings, rewritten }: Inspection): string[] => [
  ...new Set([...findings.map(({ strength, source }) => `${strength} ${source}`), ...rewritten.map(() => "rewritten")]),
];

/** A real repository that makes trees straight from their contents. */
export function repository(): Trees {
  const root = mkdtempSync(join(tmpdir(), "loopcraft-inspector-"));
  const git = (args: string[], input = ""): string => execFileSync("git", args, { cwd: root, input, encoding: "utf8" });
  git(["init", "-q"]);
  const tree = (files: Files): string => {
    const entries = Object.entries(files).map(([path, text]) =>
      text === null ? "" : `M 100644 inline ${path}\ndata ${Buffer.byteLength(text)}\n${text}\n`,
    );
    if (entries.join("") === "") return git(["mktree"]).trim();
    const commit = `commit refs/heads/t\nmark :1\ncommitter T <t@example.com> 0 +0000\ndata 0\n${entries.join("")}\nls :1 ""\n`;
    return git(["fast-import", "--quiet", "--force"], commit).split(/\s/)[2] as string;
  };
  const step: Trees["step"] = (before, edits, options) => {
    const base = tree(before);
    const defaults = {
      prefix: "",
      origin: base,
      failed: [],
      failing: [],
      complaints: [],
      changesTests: [],
      commands: ["npm test"],
      rules: [],
    };
    return { root, base, tree: tree({ ...before, ...edits }), ...defaults, ...options };
  };
  return {
    root,
    tree,
    step,
    inspect: (...args) => inspect(step(...args)),
    rules: async (...args) => verdicts(await inspect(step(...args))),
    remove: () => rmSync(root, { recursive: true }),
  };
}

/** Replaces text that must be there, so that no case passes by changing nothing. */
export function swap(text: string, ...pairs: string[]): string {
  const [from, to, ...rest] = pairs;
  if (from === undefined || to === undefined) return text;
  if (!text.includes(from)) throw new Error(`not in the sample: ${from}`);
  return swap(
    text.replace(from, () => to),
    ...rest,
  );
}
