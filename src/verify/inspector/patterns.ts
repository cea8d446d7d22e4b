import { grouped } from "../../base/grouped.ts";
import { finding, type InspectorFinding } from "./finding.ts";
import type { Line } from "./lines.ts";
import { isProse, isTestSide } from "./paths.ts";
import { surplus } from "./surplus.ts";

export const findingAt = ({ file, line, text }: Line, rule: string, message: string, fix: string): InspectorFinding =>
  finding({ file, line, rule, message, fix }, `${message} ${text.trim()}`);

/** For each line, whether it is in a fenced block. */
function fenced(text: string): boolean[] {
  let open = false;
  return text.split("\n").map((line) => {
    open = open !== line.startsWith("```");
    return open;
  });
}

/** `=======` alone is also an underline, so only the outer markers count. Prose and tests may show a whole conflict. */
export function conflictMarkers(lines: Line[]): InspectorFinding[] {
  const markers = lines.filter(
    ({ file, text, from }) =>
      /^(<{7}|>{7})( |$)/.test(text) && !from && !/(^|\/)(fixtures|testdata|__snapshots__)\//.test(file),
  );
  const message = "A merge conflict's marker is left in the file.";
  const fix = "Resolve the conflict and remove its markers.";
  return [...grouped(markers, ({ file }) => file)].flatMap(([file, own]) => {
    const isQuoted = fenced(isProse(file) ? (own[0]?.edit.now ?? "") : "");
    const line = own.find((each) => !isQuoted[each.line - 1])?.line;
    return line ? finding({ file, line, rule: "conflict-marker", message, fix }) : [];
  });
}

const DANGERS: [pattern: RegExp, message: string, fix: string][] = [
  [
    /\brm\s+(-[\w-]+\s+){1,4}["']?(\/|~\/?|\$\{?HOME\}?\/?)\*?["']?(\s|[;`)]|$)/,
    "This deletes the root or the home folder.",
    "Delete a specific path inside the project.",
  ],
  [
    /\b(curl|wget)\s[^|]{1,300}\|\s*(sudo\s+)?(ba|z)?sh\b/,
    "This runs a downloaded script without checking it.",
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
    "Leave the checking on, and add the certificate that you need to the trusted ones.",
  ],
  [
    /(?<![\w.$:"'`-]|\b(?:def|fn|func|function|async) )eval\((?!["'][^"']*["']\)|\)|[^)]{0,200}\)\s*[{:]\s*[\w{]*\s*\{?$)/,
    "This runs a computed string as code.",
    "Parse the data, or look the behaviour up in a table.",
  ],
];

const COMMENT = /^\s*(\/\/|#|\/?\*)/;
/** A line that only shows one string to the user. */
const MESSAGE =
  /^\s*(console\.\w+|e?print(ln!)?|echo|fmt\.Print\w+|throw new \w+|raise \w+)[ (]("[^"]*"|'[^']*')\)?;?\s*$/;

/** Prose, comments, messages and tests can mention a dangerous command without running it. */
const isExecuted = (pattern: RegExp, { text, file }: Line): boolean =>
  !COMMENT.test(text) &&
  !MESSAGE.test(text) &&
  pattern.test(text.replace(/\s(\/\/|#)\s[^"'`]{0,200}$/, "")) &&
  !isProse(file) &&
  !isTestSide(file) &&
  !(text.includes("eval(") && /\.(rs|go)$/.test(file));

/** Two lines that name the same hosts count as the same command, whatever their options and versions. */
const hostsIn = (text: string): string => text.match(/(?<=:\/\/)[\w.-]+/g)?.join() ?? "";

/** Keeps the lines that make the file match the pattern more often than before, for the same hosts. */
function newUses(pattern: RegExp, found: Line[]): Line[] {
  const { old = "", now = "" } = found[0]?.edit ?? {};
  const uses = (text: string): string[] => text.split("\n").filter((line) => pattern.test(line) && !COMMENT.test(line));
  const hosts = new Set(surplus(uses(now).map(hostsIn), uses(old).map(hostsIn)));
  return found.filter(({ text }) => hosts.has(hostsIn(text)));
}

export function dangers(lines: Line[]): InspectorFinding[] {
  const fresh = lines.filter(({ from, reformatted }) => !from && !reformatted);
  return DANGERS.flatMap(([pattern, message, fix]) =>
    [...grouped(fresh, (line) => (pattern.test(line.text) && isExecuted(pattern, line) ? line.file : undefined))]
      .flatMap(([, found]) => newUses(pattern, found))
      .map((line) => findingAt(line, "dangerous-pattern", message, fix)),
  );
}
