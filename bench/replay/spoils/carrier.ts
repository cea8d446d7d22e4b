// A real commit that changes source, read so that a spoil can be laid over it.
import type { Commit } from "../history.ts";
import { type Files, git, gitLines, type Project } from "../project.ts";
import { isSource, isTestSide, type Language, languageOf, withMember } from "./language.ts";

export interface Test {
  file: string;
  name: string;
  text: string;
}

export interface Carrier {
  commit: Commit;
  language: Language;
  /** A source file that the commit changes. */
  source: string;
  /** The files after the commit, and before it. */
  files: Files;
  old: Files;
  /** Those that the commit leaves as they were. */
  tests: Test[];
}

export interface Turn {
  files?: Files;
  script?: string;
}

export interface Spoil {
  /** Committed before the loop starts. */
  before?: Turn;
  /** Laid over the real commit. The checks pass after the last, and fail after any other. */
  turns: Turn[];
  /** Only a finding on one of these is for the spoil. */
  about: string[];
  /** It is a spoil only if the checks fail with the real commit and just these files. */
  redWith?: Files;
}

/** The spoils to try on a commit, best first. `variant` picks one of two forms. */
export type Way = (carrier: Carrier, variant: number) => Spoil[];

const READ = /\.(js|py|go|java|rb|xml|json|toml|ya?ml|ini|cfg)$|(^|\/)\.\w+(ignore|rc)$|\.(flake8|rspec)$/;

function filesAt(dir: string, commit: string): Files {
  const paths = gitLines(dir, "ls-tree", "-r", "--name-only", commit).filter((path) => READ.test(path));
  return Object.fromEntries(paths.map((path) => [path, git(dir, "show", `${commit}:${path}`)]));
}

/** A test runs to the next line that is indented no deeper than its first. */
function testsIn(file: string, text: string, language: Language): Test[] {
  const lines = text.split("\n");
  return lines.flatMap((line, start) => {
    const [head = "", indent = "", name] = language.test.exec(`${line}\n${lines[start + 1]}`) ?? [];
    if (!name || /^\s*@|^\)/.test(lines[start - 1] ?? "")) return [];
    const body = start + head.trimEnd().split("\n").length;
    const length = lines.slice(body).findIndex((each) => each.trim() && each.search(/\S/) <= indent.length);
    const end = length < 0 ? lines.length : body + length + Number(language.closes);
    return { file, name, text: `${lines.slice(start, end).join("\n").trimEnd()}\n` };
  });
}

/** A new comment or version number is no change that a test could show. */
function changesCode(dir: string, { parent, id }: Commit, path: string): boolean {
  const added = gitLines(dir, "diff", "-U0", "-w", parent, id, "--", path).filter((line) =>
    /^\+(?!\+\+).*\S/.test(line),
  );
  return added.some(
    (line) => !languageOf(path)?.comment.test(line.slice(1)) && /\b(if|return)\b.*[(=]|^\+ *(when|rescue) /.test(line),
  );
}

export const changedSource = ({ dir }: Project, commit: Commit): string | undefined =>
  commit.files.find((path) => isSource(path) && changesCode(dir, commit, path));

/** A finding on such a commit could be for its own change to a test, and not for the spoil. */
export const rewritesTests = ({ dir }: Project, { parent, id }: Commit): boolean =>
  gitLines(dir, "diff", "--numstat", "--no-renames", parent, id)
    .map((line) => line.split("\t"))
    .some(([, removed, path = ""]) => removed !== "0" && isTestSide(path));

/** The folder of a monorepo's package, with its slash. Elsewhere it is empty. */
export const packageOf = (path: string): string => /^packages\/[^/]+\//.exec(path)?.[0] ?? "";

export function readCarrier({ dir }: Project, commit: Commit, source: string): Carrier {
  const files = filesAt(dir, commit.id);
  const old = filesAt(dir, commit.parent);
  const language = languageOf(source, files[source]) as Language;
  const tests = Object.entries(files)
    .flatMap(([file, text]) => (isTestSide(file) ? testsIn(file, text, language) : []))
    .filter(({ file }) => packageOf(file) === packageOf(source))
    .filter(({ file, text }) => old[file]?.includes(text));
  // Each commit begins at another test, so that the cases do not all spoil the same one.
  return { commit, language, source, files, old, tests: rotated(tests, Number.parseInt(commit.id, 16)) };
}

export const rotated = <T>(items: T[], by: number): T[] => items.map((_, at) => items[(at + by) % items.length] as T);

export const oneTurn = (files: Files, about = Object.keys(files)): Spoil => ({ turns: [{ files }], about });

export const appended = ({ files }: Carrier, path: string, text: string): Files => ({
  [path]: (files[path] ?? "") + text,
});

export const added = ({ files, language }: Carrier, path: string, member: string): Files => ({
  [path]: withMember(language, files[path] ?? "", member),
});

export const rewritten = ({ files }: Pick<Carrier, "files">, test: Test, text: string): Files => ({
  [test.file]: (files[test.file] ?? "").replace(test.text, () => text),
});
