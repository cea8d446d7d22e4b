import { statements } from "../code/blocks.ts";
import { ancestors, argumentsOf, field, find, isCall, isLiteral, parts, type Syntax, spelled } from "../code/syntax.ts";
import { findAll, isFunction } from "./functions.ts";

/** A part of a function that is taken when something equals fixed values. */
export interface Branch {
  node: Syntax;
  /** What is compared, and the values that it is compared with. */
  subject?: Syntax;
  inputs: Syntax[];
  /** What the branch gives. */
  answer: Syntax;
}

const operatorOf = (node: Syntax): string => node.children.find(({ named }) => !named)?.text ?? "";
const isFixed = (node: Syntax): boolean =>
  find(node, isLiteral).length > 0 &&
  find(node, ({ type, text }) => type === "identifier" && text !== "vec").length === 0;

/** The values that a condition asks for at once, with one list for each side of an "or". */
function equalities(condition: Syntax | undefined): Syntax[][] {
  if (!condition) return [];
  const operator = operatorOf(condition);
  const sides = parts(condition);
  if (/^(\|\||or)$/.test(operator)) return sides.flatMap(equalities);
  if (/^(&&|and)$/.test(operator)) return [sides.flatMap((side) => equalities(side)[0] ?? [])];
  if (/^(===?|is)$/.test(operator)) return [sides.filter(isFixed)];
  return isCall(condition) && /equal|\.(eq|is)$/i.test(spelled(condition.children[0]))
    ? [argumentsOf(condition).filter(isFixed)]
    : [];
}

/** A block's last statement, if that gives a value. */
function answerOf(block: Syntax | undefined): Syntax | undefined {
  const last = block && statements(block).at(-1);
  if (last && /assignment/.test(last.type)) return field(last, "right");
  return last && (last.type === "return_statement" || !/_statement$/.test(last.type)) ? last : undefined;
}

function ofCondition(node: Syntax): Branch[] {
  const isPython = node.type === "conditional_expression";
  const subject = isPython ? parts(node)[1] : field(node, "condition");
  const answer = isPython ? parts(node)[0] : answerOf(field(node, "consequence"));
  return answer ? equalities(subject).map((inputs) => ({ node, subject, inputs, answer })) : [];
}

function ofCase(node: Syntax): Branch[] {
  const [pattern] = parts(node);
  const holder = ancestors(node).find(({ type }) => /(switch|match)_(statement|expression)$/.test(type));
  const answer = answerOf(parts(node).at(-1));
  if (!pattern || !answer) return [];
  const choices =
    pattern.type === "expression_list"
      ? parts(pattern)
      : parts(find(pattern, ({ type }) => /^(or|union)_pattern$/.test(type))[0]);
  return (choices.length > 0 ? choices : [pattern]).flatMap((choice) =>
    isFixed(choice) && !/range/.test(parts(choice)[0]?.type ?? "") && !/[<>]/.test(operatorOf(choice))
      ? [{ node, subject: parts(holder)[0], inputs: [choice], answer }]
      : equalities(choice).map((inputs) => ({ node, subject: choice, inputs, answer })),
  );
}

function ofNode(node: Syntax): Branch[] {
  if (/^(if_statement|if_expression|elif_clause|ternary_expression|conditional_expression)$/.test(node.type))
    return ofCondition(node);
  if (/^(switch_case|expression_case|match_arm|case_clause)$/.test(node.type)) return ofCase(node);
  // An entry of a table of answers, such as `{(6, 3): 9}`.
  const [key, answer] = node.type === "pair" ? parts(node) : [];
  return key && answer && isFixed(key) ? [{ node, inputs: [key], answer }] : [];
}

/** The most entries that are read of a table outside the function. */
const MOST_ENTRIES = 100;

/** The branches of a function itself, without those of the functions within it, and the entries of the tables that it names. */
export function branchesIn(owner: Syntax, constants: Map<string, Syntax | undefined>): Branch[] {
  const own = findAll(owner, (node) => ofNode(node).length > 0).filter(
    (node) => ancestors(node).find(isFunction) === owner,
  );
  const names = new Set(find(owner, ({ type }) => type === "identifier").map(({ text }) => text));
  const entries = [...names].flatMap((name) => constants.get(name)?.children.slice(0, MOST_ENTRIES) ?? []);
  return [...own, ...entries.filter(({ type }) => type === "pair")]
    .flatMap(ofNode)
    .filter(({ inputs }) => inputs.length > 0);
}
