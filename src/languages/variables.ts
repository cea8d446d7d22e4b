// The names that a node of test code reads and writes.
import { argumentsOf, callee, dotted, field, nameOf, type Syntax, spelled } from "./syntax.ts";

const variableOf = (node: Syntax): string => dotted(node).replace(/^(globalThis|global|window|builtins)\./, "");
const isVariable = ({ kind }: Syntax): boolean => kind === "name" || kind === "member";

/** The variables in a pattern, a target or a parameter list. Defaults and indexes are left out. */
export function variablesIn(node: Syntax | undefined): string[] {
  if (!node) return [];
  if (isVariable(node)) return [variableOf(node)].filter((name) => name !== "" && name !== "_");
  const skipped =
    node.type === "pair_pattern" ? /^key$/ : node.type === "subscript" ? /^subscript$/ : /^(value|right|index)$/;
  return node.children.filter((child) => !skipped.test(child.field ?? "")).flatMap(variablesIn);
}

/** Whether a name only receives a value here. */
function isTarget({ parent, field: place }: Syntax): boolean {
  if (parent && /^(expression_list|pattern_list)$|_pattern$/.test(parent.type)) return isTarget(parent);
  const isPlain = parent?.kind === "declaration" || parent?.kind === "loop" || /^assignment/.test(parent?.type ?? "");
  return isPlain && /^(left|pattern|name)$/.test(place ?? "");
}

/** The names that a node reads: `add`, `math.add`, or `.add` of any object. */
export function namesRead(node: Syntax): string[] {
  if (node.field === "property" || node.field === "attribute") return [`.${node.text}`];
  const name = isVariable(node) && node.field !== "name" && node.field !== "key" && variableOf(node);
  return name && !isTarget(node) ? [name] : [];
}

/** The names that a node declares or assigns. A method with a receiver is named after both. */
export function namesWritten(node: Syntax): string[] {
  if (node.kind === "function" && field(node, "receiver"))
    return [`${spelled(field(node, "receiver"))} ${nameOf(node)}`];
  if (node.field === "value" && node.parent?.type === "export_statement") return ["the default export"];
  const writes =
    /^(declaration|assignment|loop|function|class)$/.test(node.kind ?? "") && node.type !== "function_expression";
  return writes ? variablesIn(field(node, "name") ?? field(node, "left") ?? field(node, "pattern")) : [];
}

const MUTATORS =
  /^(.+)\.(pop|shift|splice|clear|remove|discard|truncate|retain|delete|push|unshift|append|extend|insert|update|sort|reverse|fill|add|set|mock[A-Z]\w+)$/;

/** The variable whose contents a statement changes in place, as `list.pop()` and `point.x = 1` do. */
export function nameMutated(node: Syntax): string | undefined {
  if (node.kind === "assignment") return /^(.+)\.\w+$/.exec(variablesIn(field(node, "left"))[0] ?? "")?.[1];
  if (/^Object\.(assign|defineProperty)$|spyOn$/.test(callee(node))) return dotted(argumentsOf(node)[0]);
  return node.parent?.kind === "wrapper" ? MUTATORS.exec(callee(node))?.[1] : undefined;
}
