import type { Line } from "./lines.ts";

// Reads a task's status, from a table's cell or from a line such as "Status: done".

export type Status = "open" | "done" | "dropped";

const STATUSES: [Status, RegExp][] = [
  ["dropped", /\b(cancell?ed|deferred|blocked|skip(ped)?|dropped|won['’]?t|on hold|n\/a)\b|^[⏸🚫⛔⏭]/iu],
  ["open", /\b(not|to be|almost|mostly|nearly|half|partial(ly)?)\b|\b\d\d?%/i],
  ["open", /\b(to[ -]?do|pending|in[ _-]progress|planned|open|wip|ready|backlog)\b/i],
  ["done", /^([✅✔☑✓]|\[x\]|x$)|\b(done|completed?|finished|merged|shipped|closed|implemented|yes)\b/iu],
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
