import { moduleAt } from "./languages/javascript.ts";
import { argumentsOf, callee, dotted, field, isMember, oneOf, type Syntax, spelled } from "./syntax.ts";

const NAMES = oneOf("identifier shorthand_property_identifier shorthand_property_identifier_pattern");
const DECLARATIONS =
  oneOf(`variable_declarator function_declaration class_declaration function_definition class_definition
  let_declaration function_item const_item static_item macro_definition short_var_declaration var_spec const_spec
  range_clause for_in_statement for_statement for_expression`);
const ASSIGNMENTS = oneOf(`assignment_expression augmented_assignment_expression assignment augmented_assignment
  assignment_statement compound_assignment_expr`);

export const isAssignment = (node: Syntax): boolean => ASSIGNMENTS.has(node.type);

const nameOf = (node: Syntax): string => dotted(node).replace(/^(globalThis|global|window|builtins)\./, "");

/** The variables and members in a pattern, a target or a list of parameters, less their defaults and indexes. */
export function namesIn(node: Syntax | undefined): string[] {
  if (!node) return [];
  if (NAMES.has(node.type) || isMember(node)) return [nameOf(node)].filter((name) => name !== "" && name !== "_");
  const skipped =
    node.type === "pair_pattern" ? /^key$/ : node.type === "subscript" ? /^subscript$/ : /^(value|right|index)$/;
  return node.children.filter((child) => !skipped.test(child.field ?? "")).flatMap(namesIn);
}

/** Whether a name only receives a value here. */
export function isTarget(node: Syntax): boolean {
  const { parent } = node;
  if (!parent) return false;
  if (/^(expression_list|pattern_list)$|_pattern$/.test(parent.type)) return isTarget(parent);
  const plain = DECLARATIONS.has(parent.type) || (isAssignment(parent) && parent.type.startsWith("assignment"));
  return plain && /^(left|pattern|name)$/.test(node.field ?? "");
}

/** The names that a node gives a value to. A Go method goes by its receiver too. */
export function written(node: Syntax): string[] {
  if (node.type === "method_declaration")
    return [`${spelled(field(node, "receiver"))} ${spelled(field(node, "name"))}`];
  if (!DECLARATIONS.has(node.type) && !isAssignment(node)) return [];
  return namesIn(field(node, "name") ?? field(node, "left") ?? field(node, "pattern"));
}

/** The name that a node reads: `add`, `math.add`, or `.add` of whatever object. */
export function read(node: Syntax): string {
  if (node.field === "property" || node.field === "attribute") return `.${node.text}`;
  if (node.field === "name" || node.field === "key") return "";
  return NAMES.has(node.type) || isMember(node) ? nameOf(node) : "";
}

const MODULE_MOCK = /^(vi|jest)\.(mock|doMock|unstable_mockModule|setMock)$|(^|\.)mock\.module$/;
const MEMBER_MOCK =
  /(^|\.)(patch(\.object)?|setattr|mock\.method)$|^(vi|jest|sinon|sandbox)\.(stub|stubGlobal|replace|replaceProperty)$|(^|\.)spyOn$/;

/** The names that a call replaces with a stand-in; a whole module is `from <module>`. A spy alone replaces nothing. */
export function mocked(call: Syntax, path: string): string[] {
  const called = callee(call);
  const spy = called.endsWith("spyOn") && !(call.parent && isMember(call.parent));
  const request = /\.patch$/.test(called) && !/mock/i.test(called);
  if (spy || request || !(MODULE_MOCK.test(called) || MEMBER_MOCK.test(called))) return [];
  const target = argumentsOf(call)
    .flatMap((each) => (callee(each) === "import" ? argumentsOf(each) : each))
    .find((each) => each.type === "string")?.text;
  if (!target) return [];
  if (MODULE_MOCK.test(called)) return [`from ${moduleAt(path, target)}`];
  const name = target.slice(target.lastIndexOf(".") + 1);
  return [name, `.${name}`];
}
