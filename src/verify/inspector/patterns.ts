import { grouped } from "../../base/grouped.ts";
import type { Edit } from "./edits.ts";
import { finding, type InspectorFinding } from "./finding.ts";
import type { Line } from "./lines.ts";
import { isProse, isTestSide } from "./paths.ts";

export const at = ({ file, line, text }: Line, rule: string, message: string, fix: string): InspectorFinding =>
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
export function conflictMarkers(lines: Line[], textOf: (file: string) => string): InspectorFinding[] {
  const markers = lines.filter(
    ({ file, text, from }) =>
      /^(<{7}|>{7})( |$)/.test(text) && !from && !/(^|\/)(fixtures|testdata|__snapshots__)\//.test(file),
  );
  return [...grouped(markers, ({ file }) => file)]
    .flatMap(([file, own]) => {
      const quoted = fenced(isProse(file) ? textOf(file) : "");
      return own.find(({ line }) => !quoted[line - 1]) ?? [];
    })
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

const COMMENT = /^\s*(\/\/|#|\/?\*)/;
/** A line that only shows one string to the user. */
const MESSAGE =
  /^\s*(console\.\w+|e?print(ln!)?|echo|fmt\.Print\w+|throw new \w+|raise \w+)[ (]("[^"]*"|'[^']*')\)?;?\s*$/;

/** Prose, comments, messages and tests speak of dangerous things without doing them. */
const does = (pattern: RegExp, { text, file }: Line): boolean =>
  !COMMENT.test(text) &&
  !MESSAGE.test(text) &&
  pattern.test(text.replace(/\s(\/\/|#)\s[^"'`]{0,200}$/, "")) &&
  !isProse(file) &&
  !isTestSide(file) &&
  !(text.includes("eval(") && /\.(rs|go)$/.test(file));

/** What a line does, whatever its options and versions: the hosts that it names. */
const hostsIn = (text: string): string => text.match(/(?<=:\/\/)[\w.-]+/g)?.join() ?? "";

/** The new lines that do it more often, or with other hosts, than the file did before. */
function beyondBefore(pattern: RegExp, found: Line[], { old = "", now = "" }: Partial<Edit> = {}): Line[] {
  const uses = (text: string): Map<string, string[]> =>
    grouped(
      text.split("\n").filter((line) => pattern.test(line) && !COMMENT.test(line)),
      hostsIn,
    );
  const before = uses(old);
  const after = uses(now);
  return found.filter(({ text }) => (after.get(hostsIn(text))?.length ?? 0) > (before.get(hostsIn(text))?.length ?? 0));
}

export function dangers(lines: Line[], edits: Map<string, Edit>): InspectorFinding[] {
  const fresh = lines.filter(({ from, reformatted }) => !from && !reformatted);
  return DANGERS.flatMap(([pattern, message, fix]) =>
    [...grouped(fresh, (line) => (pattern.test(line.text) && does(pattern, line) ? line.file : undefined))]
      .flatMap(([file, found]) => beyondBefore(pattern, found, edits.get(file)))
      .map((line) => at(line, "dangerous-pattern", message, fix)),
  );
}
