// How strict an assertion is, judged from its words.
import type { Language } from "../../../languages/language.ts";
import { isValue, tokensOf } from "./statements.ts";

/** A hollow assertion passes whatever the code does. */
export const HOLLOW = 0;
const VAGUE = 1;
const TRUE_OR_FALSE = 2;
const PARTIAL = 3;
const EXACT = 4;

const ALWAYS = /(\|\||\bor) (true|True|1)\b|\b(true|True) (\|\||or) /;
const EITHER = / (\|\||or) /;
const DENIAL = /\. (not|Not\w+|not[A-Z]\w+|assert(Is)?Not\w+)\b|!==? |\bis not\b|\bnot in\b|\bassert_ne\b/;
const KIND = /\b(typeof|anything|callable|ANY|hasattr)\b/;
const EQUALITY = /===? | is |\. (\w*(?<!Or|Less|Greater|Almost)[eE]quals?(Values|Error)?|\w*[sS]napshot)\b/;
const WITH_BOOLEAN =
  /(==|===|is|,) (true|false|True|False)\b|\((t )?(true|false|True|False)\b|\b(true|false|True|False)\)+$/;
const IN_PART = /\b(length|len|size|approx|any|\w+(Containing|Matching))\b/;
const PART =
  /[<>]=? | in |contain|match|include|(starts|ends)_?with|prefix|suffix|regex|close|almost|delta|epsilon|greater|less|above|below|len|property|called|like|assertIn\b|instance|subset|search/i;
const EXPECTS_ERROR =
  /\b(\w*[tT]hrow\w*|rejects|raises|warns|assertRaises\w*|Panics\w*|raise_error|assert_raises|must_raise)\b/;

export const withoutStrings = (text: string): string => text.replace(/"(?:[^"\\]|\\.)*"/g, '""');

function ofExpectedError(text: string): number {
  const after = text.slice(text.search(EXPECTS_ERROR));
  if (/"|match|Regex|message| \/ /.test(after)) return EXACT;
  return /\b(?!(Base)?(Exception|Error)\b|Panics)[A-Z]\w+/.test(after) ? PARTIAL : VAGUE;
}

export function strictnessOf(whole: string, { assertions }: Language): number {
  const text = withoutStrings(whole);
  const isEquality = (code: string): boolean => EQUALITY.test(code) || assertions.equality.test(code);
  if (ALWAYS.test(text)) return HOLLOW;
  if (assertions.vague?.test(text)) return VAGUE;
  if (DENIAL.test(text) || KIND.test(text) || (EITHER.test(text) && !isEquality(text.replace(/===? | is /g, ""))))
    return VAGUE;
  if (EXPECTS_ERROR.test(text)) return ofExpectedError(text);
  const isBoolean = WITH_BOOLEAN.test(text) || /^\(\(t \. (true|false)\)/.test(text);
  const hasOperator = /===? /.test(text) && !/== (true|false)/i.test(text);
  if (hasOperator || (isEquality(text) && !isBoolean)) return IN_PART.test(text) ? PARTIAL : EXACT;
  if (PART.test(text)) return PARTIAL;
  return isBoolean && assertions.tellsTrueFromTruthy ? TRUE_OR_FALSE : isHelperCall(text) ? EXACT : VAGUE;
}

/** A project's own assertion counts as exact, so that replacing it with a vague one is noticed. */
const isHelperCall = (text: string): boolean =>
  /^\(+(\w+ \. )?(?!assert(True|False|_+ !|Equals\b|_equal\b))(assert|check|verify|expect)[A-Z_]\w*\)? \(/.test(text);

const OPPOSITES = new Map(
  ["== !=", "=== !==", "< >=", "> <=", "&& ||", "and or", "true false"]
    .map((pair) => pair.split(" "))
    .flatMap(([one, other]) => [[one, other] as const, [other, one] as const]),
);

/** What `if (…) fail()` asserts. */
export const negated = (condition: string): string =>
  tokensOf(condition)
    .map((token) => OPPOSITES.get(token) ?? token)
    .join(" ")
    .replace(/(?<=\() | (?=\))/g, "");

const UPPER_BOUND = /<=? |less|below|atmost|\b(rel|abs|delta|[ar]tol|epsilon) =|InDelta|InEpsilon/i;
const LOWER_BOUND = />=? |greater|above|atleast|CloseTo|places|AlmostEqual/i;

function allowsMore(old: string, now: string, text: string): boolean {
  if (old.startsWith('"')) return PART.test(text) && !DENIAL.test(text) && old.includes(now.slice(1, -1));
  return Number(now) > Number(old) ? UPPER_BOUND.test(text) : Number(now) < Number(old) && LOWER_BOUND.test(text);
}

/** Whether an assertion on some fields, or on several conditions, now names fewer of them. */
function asksLess(old: string, before: string[], after: string[]): boolean {
  const known = new Set(before);
  const hasFewer = after.filter(isValue).length < before.filter(isValue).length;
  return (
    hasFewer &&
    /MatchObject|Containing|have_attributes|\. like|&&| and /.test(old) &&
    after.every((token) => known.has(token))
  );
}

/** Whether an assertion is the old one with a wider bound, a shorter pattern, fewer fields, or no longer strict. */
export function isWidened(old: string, now: string): boolean {
  if (old === now) return false;
  if (/strict/i.test(old) && old.replace(/strict/i, "").toLowerCase() === now.toLowerCase()) return true;
  const before = tokensOf(old);
  const after = tokensOf(now);
  if (after.length !== before.length) return asksLess(old, before, after);
  const [place = 0, ...others] = before.flatMap((token, index) => (token === after[index] ? [] : [index]));
  const was = before[place] ?? "";
  const is = after[place] ?? "";
  return others.length === 0 && isValue(was) && isValue(is) && allowsMore(was, is, old);
}
