export interface LintError {
  file: string;
  line?: number;
  rule: string;
  message: string;
}

/** Each has the groups `file` and `message`, and may have `line`, `rule` and `level`. */
const FORMS = [
  // tsc, plain and pretty
  /^(?<file>\S.*?)[(:](?<line>\d+)[,:]\d+(?:\):| -) error (?<rule>TS\d+): (?<message>.*)/gm,
  // rustc, clippy and ruff's full form
  /^(?:(?<level>error|warning)(?:\[(?<code>\w+)\])?:|(?<rule>[A-Z]+\d+|[a-z]+(?:-[a-z]+)+):?) (?<message>.*)\n *--> (?<file>.+?):(?<line>\d+):\d+$/gm,
  // Biome
  /^(?<file>\S+?)(?::(?<line>\d+):\d+)? (?<rule>[\w/]+) .*━\n\s*(?<level>[×✖!⚠iℹ]) (?<message>.*)/gm,
  // go vet, mypy, flake8, ruff's concise form and most others
  /^(?:vet: )?(?<file>[^\s:]+\.\w+):(?<line>\d+):(?:\d+:)? (?:(?<level>error|warning|note): )?(?:(?<rule>[A-Z]+\d+) )?(?<message>.*)/gm,
];

/** ESLint names a file once, above its problems. */
const ESLINT_FILE =
  /^(?<file>\S.*)\n(?<problems> +\d+:\d+ +(?:error|warning) [\s\S]*?)(?=\n\n(?:\S.*\n +\d+:\d+ |✖ )|(?![\s\S]))/gm;
const ESLINT_PROBLEM = /^ +(?<line>\d+):\d+ +(?<level>error|warning) +(?<message>.*?)(?: {2,}(?<rule>\S+))?$/gm;

/**
 * Signs that a tool has not looked at everything, so that a new error could hide behind the old ones. After an error in
 * its config or in the syntax, tsc checks no types.
 */
const STOPPED_EARLY = [
  /Diagnostics not shown/,
  /^error TS\d+:|\.json[(:][\d,:]+(\):| -) error TS[56]\d{3}:| error TS(1002|1003|1005|1109|1110|1127|1128|1136|1160|1161|1434|17008):/m,
  /errors prevented further checking/,
];

/** The errors in a linter's output, or nothing if none can be read or the linter left some out. */
export function readLint(text: string): LintError[] | undefined {
  if (STOPPED_EARLY.some((sign) => sign.test(text))) return undefined;
  const groups = (pattern: RegExp, from: string): Record<string, string | undefined>[] =>
    [...from.matchAll(pattern)].map((match) => ({ ...match.groups }));
  const eslint = groups(ESLINT_FILE, text).flatMap(({ file, problems = "" }) =>
    groups(ESLINT_PROBLEM, problems).map((problem): typeof problem => ({ ...problem, file })),
  );
  const all = [...eslint, ...FORMS.flatMap((form) => groups(form, text))];
  const minor = /too many warnings|Some warnings were emitted/.test(text) ? /^(note|i|ℹ)$/ : /^(note|i|ℹ|warning|!|⚠)$/;
  const errors = all.filter(({ level = "" }) => !minor.test(level));
  if (errors.length === 0) return undefined;
  return errors.map(({ file = "", line, rule, code, message = "" }) => ({
    file,
    line: line ? Number(line) : undefined,
    rule: rule ?? code ?? "error",
    message: message.replace("[*] ", "").trim(),
  }));
}
