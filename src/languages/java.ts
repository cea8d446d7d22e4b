import type { Import, Language, Role } from "./language.ts";
import { asCall, methodOf, receiverOf, reshaped } from "./reshape.ts";
import {
  argumentsOf,
  callee,
  field,
  find,
  inserting,
  nameOf,
  parts,
  type Splice,
  type Syntax,
  spaced,
  spelled,
} from "./syntax.ts";

const RENAMED: Record<string, string> = {
  class_declaration: "class_definition",
  lambda_expression: "arrow_function",
  try_with_resources_statement: "try_statement",
  switch_expression: "switch_statement",
};

const isType = (node: Syntax): boolean => node.field === "type";

const EQUALITIES: Record<string, string> = { assertTrue: "assertEquals", assertFalse: "assertNotEquals" };

/** `assertTrue(a.equals(b))` has the same form as `assertEquals(a, b)`. */
function asEquality(call: Syntax, name: Syntax): Syntax {
  const [claim, ...more] = argumentsOf(call);
  const list = field(call, "arguments");
  const subject = methodOf(claim) === "equals" && more.length === 0 && receiverOf(claim);
  const equality = Object.hasOwn(EQUALITIES, name.text) && EQUALITIES[name.text];
  if (!claim || !list || !subject || !equality) return call;
  name.text = equality;
  reshaped(list, { children: [reshaped(subject, { field: undefined }), ...argumentsOf(claim)] });
  return call;
}

function normalize(node: Syntax): Syntax {
  const { type, children } = node;
  const name = field(node, "name");
  if (type === "method_invocation" && name) {
    // A static import may take the place of the class's name.
    const receiver = field(node, "object");
    const isStatic = /^(Assert|Assertions|Assume|Assumptions)$/.test(spelled(receiver));
    return asEquality(asCall(node, isStatic ? undefined : receiver, name), name);
  }
  if (/^(local_variable|field)_declaration$/.test(type))
    return reshaped(node, { children: children.filter((child) => child.field === "declarator") });
  if (/^(enhanced_for_statement|resource)$/.test(type))
    return reshaped(node, { children: children.filter((child) => !isType(child)) });
  // `new Calc()` reads the name of its class.
  if (type === "object_creation_expression")
    for (const named of find(field(node, "type"), (each) => each.type === "type_identifier")) named.kind = "name";
  if (type === "method_declaration") for (const child of children.filter(isType)) child.field = "return_type";
  return reshaped(node, { type: RENAMED[type] ?? type });
}

const annotationsOf = (node: Syntax): Syntax[] => parts(node.children.find(({ type }) => type === "modifiers"));
const annotationName = (annotation: Syntax): string => nameOf(annotation).replace(/.*\./, "");
const isAnnotated = (node: Syntax, name: RegExp): boolean =>
  annotationsOf(node)
    .map(annotationName)
    .some((each) => name.test(each));

function role(statement: Syntax): Role | undefined {
  const name = nameOf(statement);
  if (statement.kind === "class") {
    const isSuite = name.includes("Test") || parts(field(statement, "body")).some((member) => role(member));
    return isSuite ? { kind: "suite", name } : undefined;
  }
  if (statement.type !== "method_declaration") return undefined;
  if (isAnnotated(statement, /^(Before|After)/)) return { kind: "hook", name };
  // JUnit 3 knows its tests by their names.
  const isOldStyle =
    name.startsWith("test") && spelled(field(statement.parent?.parent, "superclass")).endsWith("TestCase");
  return isOldStyle || isAnnotated(statement, /Test$|^(TestFactory|TestTemplate|Property|Theory)$/)
    ? { kind: "test", name }
    : undefined;
}

function markOf(annotation: Syntax): string[] {
  const name = annotationName(annotation);
  const condition = spaced(field(annotation, "arguments"));
  if (/^(Disabled|Ignore)$/.test(name) || (name === "Test" && condition.includes("enabled = false")))
    return ["@Disabled"];
  if (/^Disabled(On|If|For|In)/.test(name)) return [`skip if ${name} ${condition}`];
  return /^Enabled(On|If|For|In)/.test(name) ? [`run if ${name} ${condition}`] : [];
}

function imports(statement: Syntax): Import[] {
  if (statement.type !== "import_declaration") return [];
  const names = parts(statement).map(spelled).join(".").split(".");
  const name = names.pop() ?? "";
  // Mockito's own name does not make what is imported from it a mock.
  return [{ name, symbol: name, from: names.filter((each) => !/^mockito$/i.test(each)).join(".") }];
}

function cases(node: Syntax): Syntax | undefined {
  if (node.type === "enhanced_for_statement") return field(node, "value");
  return node.type === "annotation" && /^(Csv|Value)Source$/.test(annotationName(node))
    ? field(node, "arguments")
    : undefined;
}

function isIrrelevant(node: Syntax): boolean {
  if (node.type.endsWith("annotation")) return /^(DisplayName|SuppressWarnings|Override)$/.test(annotationName(node));
  return /^(System\.(out|err)\.print\w*|(log|logger|LOG|LOGGER)\.(debug|info|trace))$/.test(callee(node));
}

/** Mockito's `when(calc.add(1, 2))`, and `doReturn(3).when(calc).add(1, 2)`. */
function mocks(node: Syntax): string[] {
  if (/^(Mockito\.)?when$/.test(callee(node))) return [`.${methodOf(argumentsOf(node)[0])}`];
  return methodOf(receiverOf(node)) === "when" && /^do[A-Z]/.test(methodOf(receiverOf(receiverOf(node))))
    ? [`.${methodOf(node)}`]
    : [];
}

const ZEROS: Record<string, string> = {
  void_type: "",
  boolean_type: "false",
  integral_type: "0",
  floating_point_type: "0",
};

/** A constructor must set its final fields, and a lambda's type is not known. Both stay as they are. */
function emptyBody(definition: Syntax, body: Syntax): Splice {
  const result = field(definition, "return_type");
  return inserting(body.at + 1, result ? ` if (true) return ${ZEROS[result.type] ?? "null"};` : "");
}

export const java: Language = {
  files: {
    grammars: { java: [".java"] },
    tests: ["{*Test,*Tests,*IT}.java", "src/test/**/{Test*,*TestCase}.java"],
    support: ["src/{testFixtures,integrationTest,androidTest}/**"],
    tooling: ["{module,package}-info.java", "buildSrc/**"],
  },
  setup: { manifests: ["{pom.xml,*.gradle,*.gradle.kts,gradle.properties,*.versions.toml}"] },
  syntax: {
    nodes: {
      ignored:
        ", line_comment block_comment package_declaration throws type_arguments type_parameters public protected final",
      transparent: "parenthesized_expression",
      wrapper: "expression_statement local_variable_declaration field_declaration resource_specification",
      string: "string_literal character_literal",
      number: "decimal_integer_literal decimal_floating_point_literal hex_integer_literal",
      name: "identifier",
      member: "field_access",
      list: "array_initializer element_value_array_initializer",
      operation: "binary_expression",
      declaration: "variable_declarator resource",
      assignment: "assignment_expression",
      block: "block class_body constructor_body switch_block finally_clause",
      if: "if_statement ternary_expression",
      case: "switch_block_statement_group",
      loop: "for_statement enhanced_for_statement while_statement do_statement",
      function: "method_declaration constructor_declaration lambda_expression",
      class: "class_declaration interface_declaration enum_declaration record_declaration",
    },
    normalize,
  },
  tests: {
    role,
    marks: (statement) => annotationsOf(statement).flatMap(markOf),
    imports,
    cases,
    mocks,
    isIrrelevant,
    quits: /^(assume[A-Z]\w*|abort|System\.exit)$/,
  },
  assertions: {
    any: /(^|[( ])(assert\w*|verify\w*|fail)\b/,
    equality:
      /\bassert(Array|Iterable)?(Equals|Same|Null)\b|\b(is(EqualTo|SameAs|Null|Empty|Zero)|containsExactly|equalTo)\b/,
    vague: /\b(assertNot[A-Z]\w*|assertDoesNotThrow|isNot[A-Z]\w*|doesNot[A-Z]\w*|notNullValue|isTrue|isFalse)\b/,
  },
  experiments: {
    emptyBody,
    // Java has no statement outside a class, so the file is made not to compile.
    crash: (message) => `"${message}"`,
    unmutated: /^(log|logger|LOG|LOGGER|System\.(out|err))\b|\.(sleep|printStackTrace)$/,
  },
};
