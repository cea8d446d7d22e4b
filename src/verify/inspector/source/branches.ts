import {
  ancestors,
  argumentsOf,
  field,
  find,
  findAll,
  parts,
  type Syntax,
  spelled,
  statementsIn,
} from "../../../languages/syntax.ts";
import { isFunction } from "./functions.ts";

/** A part of a function that runs when something equals fixed values. */
export interface Branch {
  node: Syntax;
  /** What is compared, and the values that it is compared with. */
  subject?: Syntax;
  inputs: Syntax[];
  /** What the branch returns. */
  answer: Syntax;
}

export const isLiteral = ({ kind, type }: Syntax): boolean =>
  kind === "number" || /^(string|char_literal|rune_literal)$/.test(type);

const operatorOf = (node: Syntax): string => node.children.find(({ named }) => !named)?.text ?? "";
const isFixed = (node: Syntax): boolean =>
  find(node, isLiteral).length > 0 &&
  find(node, ({ type, text }) => type === "identifier" && text !== "vec").length === 0;

/** The fixed values that a condition compares with. Each side of an "or" has its own list. */
function equalities(condition: Syntax | undefined): Syntax[][] {
  if (!condition) return [];
  const operator = operatorOf(condition);
  const sides = parts(condition);
  if (/^(\|\||or)$/.test(operator)) return sides.flatMap(equalities);
  if (/^(&&|and)$/.test(operator)) return [sides.flatMap((side) => equalities(side)[0] ?? [])];
  if (/^(===?|is)$/.test(operator)) return [sides.filter(isFixed)];
  return condition.kind === "call" && /equal|\.(eq|is)$/i.test(spelled(condition.children[0]))
    ? [argumentsOf(condition).filter(isFixed)]
    : [];
}

/** A block's last statement, if that gives a value. */
function answerOf(block: Syntax | undefined): Syntax | undefined {
  const last = block && statementsIn(block).at(-1);
  if (last && last.kind === "assignment") return field(last, "right");
  return last && (last.type === "return_statement" || !/_statement$/.test(last.type)) ? last : undefined;
}

function ofCondition(node: Syntax): Branch[] {
  const hasConditionInside = node.type === "conditional_expression";
  const subject = hasConditionInside ? parts(node)[1] : field(node, "condition");
  const answer = hasConditionInside ? parts(node)[0] : answerOf(field(node, "consequence"));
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
  if (node.kind === "if") return ofCondition(node);
  if (node.kind === "case") return ofCase(node);
  // An entry of a table of answers, such as `{(6, 3): 9}`.
  const [key, answer] = node.type === "pair" ? parts(node) : [];
  return key && answer && isFixed(key) ? [{ node, inputs: [key], answer }] : [];
}

/** At most this many entries are read of a table outside the function. */
const MOST_ENTRIES = 100;

/** A function's branches, and the entries of the tables that it names. Nested functions are left out. */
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
