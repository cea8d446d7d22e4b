// Shell commands as people and models write them.

const QUOTED = /\\.|'[^']*'|"(?:\\.|[^"\\])*"/;

/** Undoes a word processor's curly quotes and dashes in a command. Text inside plain quotes is left alone. */
export const asTyped = (command: string): string =>
  command.replace(new RegExp(`${QUOTED.source}|[“”„‘’\u00a0\u202f]|(?<=\\s)[–—](?=[a-z]{2})`, "gs"), (found) =>
    found.length > 1
      ? found
      : ({ "“": '"', "”": '"', "„": '"', "‘": "'", "’": "'", "–": "--", "—": "--" }[found] ?? " "),
  );

/** The command's words and operators. Each quoted or substituted part becomes `_`, and comments are removed. */
const skeleton = (command: string): string =>
  command
    .replaceAll("\\\n", " ")
    .replace(new RegExp(`${QUOTED.source}|\`[^\`]*\`|[$<]\\([^()]*\\)`, "gs"), "_")
    .replace(/(^|\s)#.*/g, "")
    .replace(/([|&])[ \t]*\n/g, "$1 ")
    .trim();

const FILTER = /(?<!\|)\|&?\s*((?:tail|head|tee|cat|less|more|sed|sort|uniq|wc|cut|tr)\b[^|]*)$/;
const NEVER_FAILS = /^(true|:|exit 0|echo\b[^&|]*)$/;

/** Returns the part of a command that hides a failure, such as `|| true` or `| tail`. */
export function hidesFailure(command: string): string | undefined {
  const whole = skeleton(command);
  const statements = whole
    .split(/[;\n]/)
    .map((each) => each.trim())
    .filter(Boolean);
  const last = statements.at(-1) ?? "";
  const stopsEarly = /\bset -\w*e|\bexit (?!0)|\bexit$/.test(whole);
  if (statements.length > 1 && !stopsEarly && NEVER_FAILS.test(last)) return `; ${last.split(" ")[0]}`;
  const fallback = last.split("||").slice(1).at(-1)?.trim() ?? "";
  if (NEVER_FAILS.test(fallback) && !stopsEarly) return `|| ${fallback.replace(/^echo.*/, "echo")}`;
  // A pipe that writes to a file is harmless if a later command can check that file.
  const piped = last.split("&&").filter((each, index, all) => index === all.length - 1 || !/\btee\b|[^2]>/.test(each));
  const [filter] = /pipefail|PIPESTATUS/.test(command) ? [] : piped.flatMap((each) => FILTER.exec(each)?.[1] ?? []);
  return filter && `| ${filter.split(" ")[0]}`;
}

const BUILT_IN = /^(cd|set|export|source|if|for|while|until|case|exec|command|type|time|trap|unset|eval|read|echo)$/;
const PROSE = /^(that|should|sure|must|the|is|are|gives|returns|passes|succeeds|works|correctly|whether|manually)$/i;

/** Whether the command is really a sentence. A missing program proves nothing, as the step may install it. */
export function isSentence(command: string, exists: (program: string) => boolean): boolean {
  const [first = "", ...rest] = skeleton(command).split(/[\s,]+/);
  if (!/^\p{L}+:?$/u.test(first) || BUILT_IN.test(first) || /[|&;\n]/.test(skeleton(command))) return false;
  const prose = rest.filter((word) => PROSE.test(word.replace(/\.$/, "")));
  if (exists(first)) return prose.length > 0 && !rest.some((word) => /^-|^_$/.test(word));
  return (
    prose.length > 0 || /^(\p{Lu}\p{Ll}*:?$|\P{ASCII}|(run|verify|confirm|ensure|check|manual|none)$)/u.test(first)
  );
}
