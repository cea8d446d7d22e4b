import type { Language, Role } from "./language.ts";
import { asCall, madeFrom, methodOf, receiverOf, reshaped } from "./reshape.ts";
import { argumentsOf, callee, field, nameOf, parts, replacing, type Syntax, spaced, spelled } from "./syntax.ts";

const RENAMED: Record<string, string> = {
  class: "class_definition",
  module: "class_definition",
  method: "function_definition",
  singleton_method: "function_definition",
  block: "arrow_function",
  do_block: "arrow_function",
  block_body: "block",
  body_statement: "block",
  if: "if_statement",
  elsif: "if_statement",
  unless: "if_statement",
  while: "while_statement",
  until: "while_statement",
  case: "switch_statement",
  rescue: "catch_clause",
  return: "return_statement",
  next: "return_statement",
  break: "break_statement",
  binary: "binary_expression",
  nil: "null",
};

const isKeyword = ({ named, type }: Syntax): boolean => !named && /^(do|then|end|begin|ensure|\|)$/.test(type);
const isClause = ({ type }: Syntax): boolean => /^(catch_clause|ensure|else)$/.test(type);

/** A name that stands alone as a statement is a call. */
const asStatement = (node: Syntax): Syntax =>
  node.type === "identifier" && /^(skip|pending|flunk|exit)$/.test(node.text)
    ? asCall(madeFrom(node, { type: "call" }), undefined, node)
    : node;

const blockOf = (like: Syntax, place: string, statements: Syntax[]): Syntax =>
  madeFrom(like, { type: "block", kind: "block", field: place, children: statements.map(asStatement) });

/** `begin`, and any body, may have `rescue` clauses after its statements. */
function asBody(node: Syntax, children: Syntax[]): Syntax {
  if (!children.some(({ type }) => type === "catch_clause"))
    return reshaped(node, { children: children.map(asStatement) });
  const tried = blockOf(
    node,
    "body",
    children.filter((child) => !isClause(child)),
  );
  return reshaped(node, {
    children: [madeFrom(node, { type: "try_statement", children: [tried, ...children.filter(isClause)] })],
  });
}

/** `a if b` has the same form as `if b; a; end`. */
function asIf(node: Syntax): Syntax {
  const [body, ...test] = node.children;
  return reshaped(node, {
    type: "if_statement",
    children: [...test, blockOf(node, "consequence", body ? [body] : [])],
  });
}

/** A block is the call's last argument. RSpec's `let(:name) { … }` declares the name. */
function normalizeCall(node: Syntax, name: Syntax): Syntax {
  if (name.text === "to_not") name.text = "not_to";
  const block = field(node, "block");
  const [first] = argumentsOf(node);
  const declared = first?.type === "simple_symbol" ? first.text.slice(1) : name.text;
  if (block && /^(let|subject)!?$/.test(name.text) && !field(node, "receiver")) {
    const variable = madeFrom(name, { type: "identifier", kind: "name", field: "name", text: declared });
    return reshaped(node, { type: "let", kind: "declaration", children: [variable, block] });
  }
  const call = asCall(node, field(node, "receiver"), name, block ? [block] : []);
  return /^(raise|fail)$/.test(callee(call)) ? reshaped(call, { type: "raise_statement" }) : call;
}

function normalize(node: Syntax): Syntax {
  const { type } = node;
  const method = field(node, "method");
  if (type === "call" && method) return normalizeCall(node, method);
  if (type === "simple_symbol" && node.field === "key") return reshaped(node, { text: node.text.slice(1) });
  for (const child of node.children) if (child.type === "unless" && !child.named) child.text = "if not";
  if (/^(if|unless)_modifier$/.test(type)) return asIf(node);
  reshaped(node, { type: RENAMED[type] ?? type });
  if (node.children.length === 0 || node.kind === "operation") return node;
  const children = node.children.filter((child) => !isKeyword(child));
  if (node.kind === "block") return asBody(node, children);
  const isReturned = (child: Syntax): boolean => type === "return" && child.children.length === 1;
  return reshaped(node, { children: children.flatMap((child) => (isReturned(child) ? child.children : child)) });
}

const CALLS: [Role["kind"], RegExp][] = [
  ["test", /^([xf]?(it|specify|example|scenario)|its|test|should|focus)$/],
  ["suite", /^((RSpec|Minitest)\.)?([xf]?(describe|context|feature)|shared_(examples(_for)?|context))$/],
  ["hook", /^((config\.)?(before|after|around)|setup|teardown)$/],
];

const hasBlock = (call: Syntax): boolean => argumentsOf(call).at(-1)?.type === "arrow_function";

/** An interpolation is written as in JavaScript, where any text may stand for it. */
const titleOf = (title: Syntax | undefined): string =>
  title?.type === "template"
    ? parts(title)
        .map((part) => (part.type === "interpolation" ? `\${${parts(part).map(spelled).join("")}}` : spelled(part)))
        .join("")
    : spelled(title);

function roleOfCall(statement: Syntax): Role | undefined {
  const called = callee(statement);
  const isSkipped = /^(skip|pending)$/.test(called) && hasBlock(statement);
  const [kind] = isSkipped ? (["test"] as const) : (CALLS.find(([, names]) => names.test(called)) ?? []);
  if (!kind || !(hasBlock(statement) || /^(it|specify)$/.test(called))) return undefined;
  const [first] = argumentsOf(statement);
  const title = first?.type === "arrow_function" ? "" : titleOf(first);
  // Rails makes a method of `test "adds two"`.
  return { kind, name: called === "test" ? `test_${title.replace(/\s+/g, "_")}` : kind === "hook" ? called : title };
}

function role(statement: Syntax): Role | undefined {
  const name = nameOf(statement);
  if (statement.kind === "class")
    return parts(field(statement, "body")).some((each) => role(each)) ? { kind: "suite", name } : undefined;
  if (statement.type !== "function_definition") return roleOfCall(statement);
  if (/^(setup|teardown)$/.test(name)) return { kind: "hook", name };
  return name.startsWith("test_") && !field(statement, "parameters") ? { kind: "test", name } : undefined;
}

/** RSpec's metadata: `:skip` is the same as `skip: true`. */
function metadataOf(call: Syntax): [key: string, value: string][] {
  return argumentsOf(call)
    .slice(1)
    .flatMap((each): [string, string][] => {
      if (each.type === "simple_symbol") return [[each.text.slice(1), "true"]];
      return each.type === "pair" ? [[spelled(field(each, "key")), spaced(field(each, "value"))]] : [];
    });
}

function marks(statement: Syntax): string[] {
  if (statement.kind !== "call") return [];
  const method = methodOf(statement);
  if (/^(x[a-z]+|skip|pending)$/.test(method) || !hasBlock(statement))
    return [method.startsWith("x") ? method : "skip"];
  return metadataOf(statement).flatMap(([key, value]) => {
    if (key === "if") return `run if ${value}`;
    return /^(skip|pending|unless)$/.test(key) && value !== "false" ? `skip if ${value}` : [];
  });
}

function hazard(statement: Syntax): string | undefined {
  if (
    /^(filter_run_(excluding|including)|exclusion_filter)$/.test(methodOf(statement)) &&
    !spelled(statement).includes("focus")
  )
    return `${methodOf(statement)} decides which tests run`;
  if (statement.kind !== "call" || !roleOfCall(statement)) return undefined;
  const isFocused = /^f(?!eature)/.test(methodOf(statement)) || metadataOf(statement).some(([key]) => key === "focus");
  return isFocused ? "a focused test runs alone" : undefined;
}

/** `allow(Calc).to receive(:add)`, minitest's `Calc.stub(:add, 9)`, and `def Calc.add`. */
function mocks(node: Syntax): string[] {
  if (node.kind === "function" && field(node, "object")?.type === "constant") return [`.${nameOf(node)}`];
  const isAllowed = methodOf(node) === "to" && callee(receiverOf(node)).startsWith("allow");
  if (!isAllowed && !/^(stubs?|define_singleton_method)$/.test(methodOf(node))) return [];
  const name = /:(\w+[?!]?)/.exec(spelled(argumentsOf(node)[0]))?.[1];
  return name ? [`.${name}`] : [];
}

export const ruby: Language = {
  files: {
    grammars: { ruby: [".rb"] },
    tests: ["*_{spec,test}.rb", "test/**/{test,spec}_!(helper).rb"],
    tooling: ["{config,db}/**/*.rb", "extconf.rb"],
    sharedSetup: /_helper\.rb$|(^|\/)(spec|test)\/support\//,
  },
  setup: { manifests: ["{Gemfile,Gemfile.lock,*.gemspec}"] },
  syntax: {
    nodes: {
      ignored: ", comment empty_statement",
      transparent: "parenthesized_statements",
      string: "string",
      number: "integer float",
      name: "identifier constant instance_variable class_variable global_variable",
      member: "scope_resolution",
      list: "array hash string_array symbol_array",
      operation: "binary",
      assignment: "assignment operator_assignment",
      block: "body_statement block_body then do else ensure begin",
      if: "if unless elsif conditional if_modifier unless_modifier",
      case: "when in_clause",
      loop: "while until for",
      function: "method singleton_method block do_block",
      class: "class module",
    },
    normalize,
  },
  tests: {
    role,
    namedByString: true,
    marks,
    hazard,
    cases: (node) => (/^each(_pair|_with_index)?$/.test(methodOf(node)) ? receiverOf(node) : undefined),
    mocks,
    isIrrelevant: (node) => /^(require(_relative)?|puts|pp?)$/.test(callee(node)) && node.parent?.field !== "arguments",
    quits: /^(skip|pending|omit|exit)$/,
  },
  assertions: {
    any: /(^|[( ])(assert\w*|refute\w*|expect|is_expected|should(_not)?|(must|wont)_\w+|flunk)\b/,
    equality:
      /\b(eql?|equal|be_(nil|empty)|have_attributes|match_array|contain_exactly|(assert|must|must_be)_(equal|same|nil|empty))\b|\(be \(/,
    vague: /\b(not_to|should_not|refute\w*|wont_\w+|assert_not\w*|be_(truthy|falsey|present)|respond_to)\b/,
    operands: [
      [/^(assert|refute)(_nil|_empty)?$/, 1],
      [/^(assert|refute)_(equal|same|includes|match|instance_of|kind_of)$/, 2],
    ],
  },
  experiments: {
    emptyBody: (_, body) => replacing(body, "nil"),
    crash: (message) => `raise "${message}"`,
    emptyStatement: "nil",
    noValue: () => "nil",
    opposites: { and: "or", or: "and" },
    unmutated: /^(logger|Rails\.logger|warn|puts|sleep|require(_relative)?)\b/,
  },
};
