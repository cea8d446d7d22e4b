import { argumentsOf, callee, field, isCall, isMember, parts, type Syntax, spaced } from "./syntax.ts";

/** The two sides of `expect(a).toBe(b)`. */
function ofMatcher(call: Syntax): Syntax[] {
  let subject = call.children[0];
  while (subject && isMember(subject)) subject = subject.children[0];
  return callee(subject) === "expect" ? [...argumentsOf(subject).slice(0, 1), ...argumentsOf(call)] : [];
}

function operands(node: Syntax | undefined): string[] {
  if (!node) return [];
  if (/^(binary_expression|comparison_operator)$/.test(node.type)) return parts(node).map(spaced);
  if (/^(assert_statement|await_expression|unary_expression)$/.test(node.type)) return operands(parts(node)[0]);
  if (node.type === "if_statement") return operands(field(node, "condition"));
  if (node.type === "macro_invocation") return halves(spaced(node.children.at(-1)));
  if (!isCall(node)) return [];
  const given = /assert|equal|^t\.|^require\./i.test(callee(node)) ? argumentsOf(node) : ofMatcher(node);
  return given.length === 1 ? operands(given[0]) : given.map(spaced).filter((each) => each !== "t");
}

/** A macro's tokens have no structure, but two equal operands meet in the middle. */
function halves(tokens: string): string[] {
  const left = tokens.slice(0, tokens.length >> 1);
  const right = tokens.slice(tokens.length >> 1);
  return [left.replace(/ =?$/, ""), right.replace(/^[,=] /, "")];
}

/** Whether a statement compares a thing with itself. */
export function isCircular(statement: Syntax): boolean {
  const [left, right] = operands(statement);
  return Boolean(left) && left === right;
}
