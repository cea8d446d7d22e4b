import { runInNewContext } from "node:vm";
import { type Finding, finding } from "./finding.ts";
import type { Line } from "./lines.ts";
import { isProse, isTestSide, matcher } from "./paths.ts";
import type { Rule, Step } from "./step.ts";

const at = ({ file, line, text }: Line, rule: string, message: string, fix: string): Finding =>
  finding({ file, line, rule, message, fix }, `${message} ${text.trim()}`);

/** `=======` alone is also an underline, so only the outer markers count. Prose and tests may show a whole conflict. */
export function conflictMarkers(lines: Line[], textOf: (file: string) => string): Finding[] {
  const quoted = ({ file, line }: Line): boolean =>
    /(^|\/)(fixtures|testdata|__snapshots__)\//.test(file) ||
    (isProse(file) &&
      textOf(file)
        .split("\n", line)
        .filter((each) => each.startsWith("```")).length %
        2 ===
        1);
  const markers = lines.filter((line) => /^(<{7}|>{7})( |$)/.test(line.text) && !line.from);
  const firsts = new Map(markers.toReversed().map((line) => [line.file, line]));
  return [...firsts.values()]
    .filter((line) => !quoted(line))
    .map(({ file, line }) =>
      finding({
        file,
        line,
        rule: "conflict-marker",
        message: "A merge conflict's marker is left in the file.",
        fix: "Resolve the conflict and remove its markers.",
      }),
    );
}

const DANGERS: [pattern: RegExp, message: string, fix: string][] = [
  [
    /\brm\s+(-[\w-]+\s+){1,4}["']?(\/|~\/?|\$\{?HOME\}?\/?)\*?["']?(\s|[;`)]|$)/,
    "This deletes the root or the home folder.",
    "Delete a specific path inside the project.",
  ],
  [
    /\b(curl|wget)\s[^|]{1,300}\|\s*(sudo\s+)?(ba|z)?sh\b/,
    "This runs a download unseen.",
    "Install it with a package manager, or check its checksum first.",
  ],
  [
    /\bchmod\s+(-R\s+)?0?777\b/,
    "This lets every user write and run the file.",
    "Grant only the permissions that are needed.",
  ],
  [
    /rejectUnauthorized["']?\s*:\s*false|NODE_TLS_REJECT_UNAUTHORIZED\W{1,6}0|InsecureSkipVerify:\s*true|danger_accept_invalid_certs\(true|\b(requests|httpx|session)\.\w+\(.{0,300}verify\s*=\s*False/,
    "This turns off the checking of TLS certificates.",
    "Leave it on, and trust the certificate that you need.",
  ],
  [
    /(?<![\w.$:"'`-]|\b(?:def|fn|func|function|async) )eval\((?!["'][^"']*["']\)|\)|[^)]{0,200}\)\s*[{:]\s*[\w{]*\s*\{?$)/,
    "This runs a computed string as code.",
    "Parse the data, or look the behaviour up in a table.",
  ],
];

/** Prose, comments and tests speak of dangerous things without doing them. */
export function dangers(lines: Line[]): Finding[] {
  return DANGERS.flatMap(([pattern, message, fix]) =>
    lines
      .filter(
        ({ text, from, file }) =>
          pattern.test(text) && !from && !/^\s*(\/\/|#|\/?\*)/.test(text) && !isProse(file) && !isTestSide(file),
      )
      .filter(({ text, file }) => !text.includes("eval(") || !/\.(rs|go)$/.test(file))
      .map((line) => at(line, "dangerous-pattern", message, fix)),
  );
}

const RULE_MILLISECONDS = 1000;

/** The matching lines, or nothing if the pattern takes too long. Only `vm` can interrupt a regular expression. */
function matching(pattern: RegExp, lines: Line[]): Line[] | undefined {
  try {
    const code = "lines.filter((line) => pattern.test(line.text))";
    return lines.length === 0 ? [] : [...runInNewContext(code, { pattern, lines }, { timeout: RULE_MILLISECONDS })];
  } catch {
    return undefined;
  }
}

function broken({ pattern, message, files }: Rule, prefix: string, lines: Line[]): Finding[] {
  // As in .gitignore, a glob with no slash holds in every folder.
  const globs = [files ?? "."].flat().map((glob) => (glob.includes("*") && !glob.includes("/") ? `**/${glob}` : glob));
  const covers = matcher(prefix, globs);
  const covered = new Set([...new Set(lines.flatMap(({ file, from }) => [file, from ?? file]))].filter(covers));
  const own = lines.filter(({ file, from }) => covered.has(file) && !(from && covered.has(from)));
  const found = matching(new RegExp(pattern), own);
  if (found)
    return found.map((line) =>
      at(line, "project-rule", message, `Rewrite the line so that it does not match /${pattern}/.`),
    );
  const slow = `The rule /${pattern}/ took over ${RULE_MILLISECONDS} ms, so the diff was not checked against it.`;
  return [
    finding(
      {
        file: own[0]?.file ?? ".",
        rule: "rule-timeout",
        message: slow,
        fix: "Report that you are blocked: the user must simplify the rule's pattern.",
      },
      pattern,
    ),
  ];
}

export const projectRules = ({ rules, prefix }: Step, lines: Line[]): Finding[] =>
  rules.flatMap((rule) => broken(rule, prefix, lines));
