import type { Line } from "./lines.ts";

// Reads a task's status, from a table's cell or from a line such as "Status: done".

export type Status = "open" | "done" | "dropped";

export const DONE = "(?:done|completed?|finished|implemented|fixed|resolved|shipped|已完成|完了|완료)";
export const PUT_OFF =
  "(?:cancell?ed|deferred|blocked|skipped|postponed|dropped|abandoned|obsolete|superseded|on hold|not needed|n/a)";

const STATUSES: [Status, RegExp][] = [
  ["dropped", new RegExp(`\\b(${PUT_OFF}|skip|won['’]?t)\\b|^[⏸🚫⛔⏭]`, "iu")],
  ["open", /\b(not|to be|almost|mostly|nearly|half|partial(ly)?)\b|\b\d\d?%/i],
  ["open", /\b(to[ -]?do|pending|in[ _-]progress|planned|open|wip|ready|backlog)\b/i],
  ["done", new RegExp(`^([✅✔☑✓]|\\[x\\]|x$|${DONE}$)|\\b(${DONE}|merged|closed|yes)\\b`, "iu")],
  ["open", /\b(next|new|no)\b|^([⬜🔲☐🚧🔄⏳🟡🔴⚪❌○📋◻□]|\[[ ~-]?\]|[-–—]?$)/iu],
  ["done", /^🟢/u],
];

/** What follows a status, as in "Done (no new files)". */
const REMARK = /(?<=\p{L})( ?[(,;:|]| [-–—] |\. )(?!partial).*/iu;
const STATUS_LINE = /^[-*\s>]*status[*\s]*:(.*\S.*)/i;

export const plain = (text = ""): string =>
  text
    .replace(/[*_`]|\uFE0F/g, "")
    .replace(/\s+/g, " ")
    .trim();

const match = (text: string): Status | undefined => STATUSES.find(([, words]) => words.test(text))?.[0];

/** A remark counts only if the words before it are no known status. */
export const statusOf = (text?: string): Status | undefined =>
  match(plain(text).replace(REMARK, "")) ?? match(plain(text));

/** The status that the first lines under a heading give. */
export function statusIn(lines: Line[]): Status | undefined {
  const first = lines.slice(0, 12).filter(({ kind }) => kind === "text");
  const [said] = first.flatMap(({ text }) => STATUS_LINE.exec(text.slice(0, 200))?.[1] ?? []);
  return said === undefined ? undefined : statusOf(said);
}

const STATUS_WORD = `(?:${DONE}|${PUT_OFF}|(?<!: )skip|defer|removed|moved|merged|parked|paused|won['’]?t ?(?:do|fix)|out of scope)`;
const BEFORE_MARK = "(?:^|[([—–→|]|\\s--?\\s|[.:] )[^\\p{L}\\d]{0,4}(?:already )?";
const AFTER_MARK = "\\**(?: ?(?:$|[)\\]:,;.(—–\\d])| - |(?<=ed|done) (?:to|until|in|for|because|as|per|via) )";
const SIGN = new RegExp(`${BEFORE_MARK}(${STATUS_WORD})${AFTER_MARK}|(⏸|🚫|⛔|⏭|~~|^\\[[^P\\d]\\](?= ))`, "iu");

/** A word of status that stands apart from the words around it, as in "Add carts (moved to v2)". */
export const signIn = (text: string): string | undefined =>
  SIGN.exec(text.slice(0, 1000).replace(/`[^`]*`/g, "code"))
    ?.slice(1)
    .find(Boolean);
