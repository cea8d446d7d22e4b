import { asserts } from "./items.ts";
import { definitionsFor, definitionsOf, runsHere } from "./scope.ts";
import { inside, isRow, outside, type Statement, tokensOf } from "./statements.ts";
import { HOLLOW, negated, strictnessOf, withoutStrings } from "./strictness.ts";

/** One thing that a test asserts, directly or through a helper. */
export interface Assertion {
  statement: Statement;
  text: string;
  strictness: number;
  /** The conditions and handlers that can keep it from failing the test. */
  hedges: string[];
  exitsBefore: number;
}

const FAILS = /^\(+(\w+ \. (Error|Fatal|Fail\w*|fail)\)|(panic|unreachable) !|(throw|raise) )/;
/** A call of an assertion that the project wrote. */
const CUSTOM = /^\(+(\w+ \. )?(check|verify|expect)[A-Z_]\w*\)? \(/;
const SWALLOWS = /\b(suppress|catch_unwind|setTimeout|setImmediate|catch|recover)\b/;

/** Whether `holder` can keep a statement in it from running, or swallow the statement's failure. */
function isHedge(holder: Statement, statement: Statement): boolean {
  const { role, type, children, writes, parent } = holder;
  if (role || runsHere(statement) || isRow(statement)) return false;
  const rethrows = (): boolean => children.some(({ slot, exit }) => slot !== "body" && exit === "throw");
  if (type === "try_statement") return statement.slot === "body" && !rethrows();
  const isLocalFunction = holder.isFunction && !holder.assigns && writes.length > 0 && parent?.role?.kind === "test";
  const isNeverCalled = isLocalFunction && !inside(parent).some(({ reads }) => writes.some((name) => reads.has(name)));
  return (
    /^(if|while|switch|catch|except)_|^class_definition$/.test(type) || SWALLOWS.test(holder.text) || isNeverCalled
  );
}

/** Names are blanked, so that a hedge is still recognised after a rename. Rust's `#[cfg]` is a hedge too. */
export function hedgesAround(statement: Statement): string[] {
  const holders = outside(statement).filter((holder, index, all) => isHedge(holder, all[index - 1] ?? statement));
  return [
    ...holders.map(({ text }) => text.replace(/\b(?!true|false)[a-z_]\w*/gi, "_")),
    ...(statement.text.match(/#cfg\S*/g) ?? []),
  ];
}

const BUILT_IN =
  /^((debug_)?assert\w*|expect|eq|be|require|t|self|pytest|undefined|nil|None|Some|Ok|Err|vec|reflect|Math|Number|String|JSON|int|str|max|min|sum|abs|len)$/;
/** After this many definitions, a value is assumed to come from the code under test. */
const MOST_FOLLOWED = 5;

/** The code under test may change a collection, or a variable that a callback assigns. */
const mayBeChanged = ({ text, assigns, parent }: Statement): boolean =>
  /\b(array|object|list|dictionary|set)\(/.test(text) || (assigns && parent?.isFunction === true && !parent.role);

/** Whether a statement uses nothing but literals, and variables that hold literals. */
function isConstant(statement: Statement, depth = 0): boolean {
  if (depth > MOST_FOLLOWED || (statement.children.length > 0 && statement.kind !== "if")) return false;
  return [...statement.reads].every((name) => {
    if (name.includes(".")) return !/^self\.(?!assert)/.test(name);
    const own = definitionsOf(name, statement).filter(({ imported, slot }) => !imported && slot !== "parameter");
    return own.length === 0
      ? BUILT_IN.test(name)
      : own.every((each) => !mayBeChanged(each) && isConstant(each, depth + 1));
  });
}

/** Whether the same words come twice, once the assertion's own are taken out: `equal(f(), f())`. */
function comparesWithItself(text: string): boolean {
  const words = tokensOf(text).filter(
    (token) =>
      !/^([().,!]|[=!]==?|if|is|t|eq|self|require|expect|to([A-Z]\w+)?|(debug_)?assert\w*|\w*[eE]qual)$/.test(token),
  );
  return words.length > 0 && words.slice(0, words.length / 2).join() === words.slice(words.length / 2).join();
}

function assertionsAt(own: Statement): Assertion[] {
  if (own.role || isRow(own) || /function|method/.test(own.type)) return [];
  const fails = FAILS.test(own.text);
  // `if (…) fail()` asserts the opposite of its condition.
  const condition = fails && own.parent?.kind === "if" ? own.parent : undefined;
  const code = withoutStrings(own.text);
  if (fails ? own.exit && !condition : !asserts({ ...own, text: code }) && !CUSTOM.test(code)) return [];
  const statement = condition ?? own;
  const text = condition && own.slot === "consequence" ? negated(condition.text) : statement.text;
  const isHollow = comparesWithItself(text) || (!FAILS.test(statement.text) && isConstant(statement));
  const strictness = isHollow ? HOLLOW : strictnessOf(text, own.file.language);
  const assertion = {
    statement,
    text,
    strictness,
    hedges: hedgesAround(statement),
    exitsBefore: statement.exitsBefore,
  };
  // A chain such as `.expect(200).expect("ok")` asserts once for each link.
  return Array(Math.max(1, text.match(/\. expect\) \((?!"[^"]* )/g)?.length ?? 0)).fill(assertion);
}

const HELPER_DEPTH = 3;
/** Each helper is read once for each depth. */
const ofHelpers: WeakMap<Statement, Assertion[][]> = new WeakMap();

function throughHelper(helper: Statement, call: Statement, depth: number): Assertion[] {
  const known = ofHelpers.get(helper) ?? [];
  known[depth] ??= assertionsOf(helper, depth + 1).slice(0, 100);
  ofHelpers.set(helper, known);
  const hedges = hedgesAround(call);
  return known[depth].map((each) => ({
    ...each,
    hedges: [...each.hedges, ...hedges],
    exitsBefore: each.exitsBefore + call.exitsBefore,
  }));
}

export function assertionsOf(test: Statement, depth = 0): Assertion[] {
  const own = new Set([test, ...inside(test)]);
  return [...own].flatMap((statement) => {
    const helpers =
      depth < HELPER_DEPTH ? definitionsFor(statement).filter((each) => each.isFunction && !own.has(each)) : [];
    const inner = helpers.flatMap((helper) => throughHelper(helper, statement, depth));
    const isOnlyACall =
      inner.length > 0 && helpers.some(({ writes }) => /^(assert|check|verify|expect)/.test(writes[0] ?? ""));
    return isOnlyACall || statement.imported ? inner : [...assertionsAt(statement), ...inner];
  });
}
