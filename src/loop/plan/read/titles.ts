import { DONE, PUT_OFF } from "./status.ts";

// Splits a task's title into its id, its words, and marks such as "done".

const WORD = "task|step|story|user story|phase|stage|part|milestone|sprint|chunk|commit|pr|任务|步骤|阶段|задача|шаг";
const NUMBER = "\\d+(?:\\.\\d+)*[a-z]?";
const END = "(?:\\s*[:：)]\\s*|\\.(?!\\d)\\s*|\\s+[-–—]\\s+)";

/** Prefixes that are certainly ids. */
const SURE = new RegExp(
  `^(?:(${WORD})\\s*#?(${NUMBER}|(?<=\\s)[a-z](?:-?\\d+)?(?=[:.]))(?:${END}|\\s+|$)|(${NUMBER})[.)、](?!\\d)\\s*|\\[?(T\\d{3,}[a-z]?)\\]?(?:${END}|\\s+))`,
  "iu",
);
/** Prefixes that may be ids or part of the title, as in "2.0 release" and "S3 upload". */
const LIKELY = /^\[?((?:[A-Z]{1,8}[-.]?)?\d+(?:[.-]\d+)*[a-z]?)\]?(?:\s*[:：)]\s*|\.\s+|\s+[-–—]\s+|\s+)/u;

const MARK = /^(?:\[(?:P\d?|US-?\d+|Story ?\d+|Final)\]|\(P\d?\)|\\?\*(?=\s)|[✅✔☑✓⬜🔲⏳🚧]\uFE0F?)\s*/u;
/** An emoji before an id, as in "🚀 Phase 1". */
const ORNAMENT = new RegExp(`^[\\p{Extended_Pictographic}\\uFE0F\\u200D]+\\s*(?=\\**(?:${WORD})\\s*#?\\d)`, "iu");
const REMARK = "(?: \\([^()]*\\))?";
const DROPPED = new RegExp(`[([]${PUT_OFF}(?:[)\\]:]| [-–—] )|\\s[-–—]\\s\\**${PUT_OFF}\\**${REMARK}$`, "i");
const TICK = "[✅✔☑✓]\\uFE0F?";
/** "(completed 2 May)" is a mark, and "(complete rewrite)" is not. */
const BRACKETED = `[([]${DONE}(?:(?::|,| [-–—]| on| in v?\\d| \\d)[^()[\\]]{0,40})?[)\\]]`;
const FINISHED = new RegExp(
  `^(?:${TICK}|${DONE}:|${BRACKETED})|(?:${TICK}\\s*(?:(?:${DONE}|[([–—-]).{0,60})?|\\(${TICK}[^()]{0,40}\\)|${BRACKETED}|\\s[-–—]\\s${DONE}${REMARK})$`,
  "iu",
);
/** Marks such as "[US1]" may stand before the words that are struck through. */
const STRUCK = /^(\[[^\]]*\] *)*~~.*~~/;
const AFTER = /\b(?:depends on|blocked by|dependenc(?:y|ies)|(?:depends|deps)(?=:))\b[*:\s]+([^()\n]{1,200})/gi;

export interface Title {
  words: string;
  /** "task" in "Task 1". */
  kind?: string;
  id?: string;
  isFinished: boolean;
}

const unwrapped = (text: string): string =>
  text
    .replace(/^(\*\*|__)(.+?)\1/, "$2")
    .replace(/^~~(.+)~~/, "$1")
    .trim();

function withoutMarks(typed: string): string {
  let text = unwrapped(typed.replace(ORNAMENT, ""));
  for (let marks = 0; marks < 8 && MARK.test(text); marks++) text = unwrapped(text.replace(MARK, ""));
  return text;
}

function titleOf(typed: string, trustsLikely: boolean): Title {
  const text = withoutMarks(typed);
  const [sure, kind, ...ids] = SURE.exec(text) ?? [];
  const [likely = "", likelyId] = (trustsLikely && LIKELY.exec(text)) || [];
  const rest = text.slice((sure ?? likely).length);
  const words = withoutMarks(rest)
    .replace(FINISHED, "")
    .replace(/\((?:depends on|blocked by) [^()]*\)$/i, "")
    .trim();
  return {
    words: words || text,
    kind: kind?.toLowerCase(),
    id: (sure ? ids.find(Boolean) : likelyId)?.toLowerCase(),
    isFinished: [typed, rest].some((each) => STRUCK.test(each) || FINISHED.test(each.replaceAll("**", ""))),
  };
}

export const most = <T>(all: T[], fits: (each: T) => boolean): boolean => all.filter(fits).length * 2 > all.length;

/** An uncertain prefix counts as an id only if most titles have one, and the numbers start at 1. */
export function titlesOf(typed: string[]): Title[] {
  const all = typed.map((each) => titleOf(each, true));
  const ids = new Set(all.flatMap(({ id }) => id ?? []));
  const counts = ids.size >= 2 && ids.size * 2 > typed.length && [...ids].some((id) => /(^|\D)0*1[a-z]?$/.test(id));
  return counts ? all : typed.map((each) => titleOf(each, false));
}

/** The words after "depends on", which may be other tasks' ids. */
export const dependenciesIn = (text: string): string[] =>
  [...text.matchAll(AFTER)].flatMap(([, list = ""]) => {
    const words = list
      .toLowerCase()
      .split(/[\s,;&#*`]+/)
      .filter((word) => !/^(and|tasks?|steps?|)$/.test(word));
    const end = words.findIndex((word) => !/\d/.test(word));
    return words.slice(0, end < 0 ? undefined : end).map((word) => word.replace(/\.$/, ""));
  });

/** The title has a mark such as "(deferred)" or "[cancelled: too slow]". */
export const isDropped = (typed: string): boolean => DROPPED.test(typed);

const CHECKPOINT = [
  /^(final )?checkpoint\b/i,
  /^(final|manual|end-to-end|e2e) (verification|validation|check|test(ing)?)\b|^(verification|validation)$/i,
  /^(verify|confirm)\b.*\b(that|all|no|pass(es)?|works?|succeeds?|criteria|still|correctly)\b/i,
  /^(ensure|make sure)\b.{0,30}\btests? (still )?pass/i,
  /^run (`|.{0,40}\b(tests?|suite|lint(er)?|build|typecheck|validation)\b)/i,
  /^manually (test|verify|check)\b/i,
];

export const isCheckpoint = (words: string): boolean => CHECKPOINT.some((pattern) => pattern.test(words));

const VERBS =
  "add|build|change|configure|convert|create|define|delete|deploy|document|enable|expose|extend|extract|fix|handle|implement|improve|install|integrate|introduce|make|migrate|modify|move|optimize|refactor|register|remove|rename|replace|rewrite|run|set ?up|split|support|test|update|upgrade|use|wire|write";
const IMPERATIVE = new RegExp(`^(${VERBS}) \\S`, "i");

export const isImperative = (words: string): boolean => IMPERATIVE.test(words);

/** "All tests pass" and "Docs updated" say what must be true, and not what to do. */
export const isStatement = (words: string): boolean =>
  !isImperative(words) &&
  !isCheckpoint(words) &&
  /^(all|no|zero) |^(\S+ ){1,5}(is|are|can|must|has|have|works?|pass(es)?)\b|^(\S+ ){1,5}\w{3,}ed$|[<>≥≤] ?\d|\?$/i.test(
    words,
  );
