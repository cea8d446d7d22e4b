import { posix } from "node:path";
import type { Import, Language, Role } from "../language.ts";
import { argumentsOf, callee, field, parts, type Syntax, spaced, spelled } from "../syntax.ts";

const definition = (statement: Syntax): Syntax => field(statement, "definition") ?? statement;
const isFixture = (node: Syntax): boolean =>
  node.type === "decorator" && /fixture$/.test(callee(parts(node)[0]) || spelled(node));

function role(statement: Syntax): Role | undefined {
  const node = definition(statement);
  const name = field(node, "name")?.text ?? "";
  if (node.type === "class_definition")
    return /Test/.test(name + spelled(field(node, "superclasses"))) || isMixin(statement)
      ? { kind: "suite", name }
      : undefined;
  if (node.type !== "function_definition") return undefined;
  const fixture = spelled(statement.children.find(isFixture));
  if (/^(set_?up|tear_?down)(_?(class|method|module|function))?$/i.test(name) || fixture.includes("autouse=True"))
    return { kind: "hook", name };
  return name.startsWith("test") && !fixture ? { kind: "test", name } : undefined;
}

const OFF = /^@?[\w.]*(skip|xfail|expectedFailure|nottest)/i;

const rootOf = (node: Syntax): Syntax => (node.parent ? rootOf(node.parent) : node);

/** One that the test's own file defines can do anything to it. */
function isHomeMade(decorator: Syntax): boolean {
  const name = callee(parts(decorator)[0]) || spelled(parts(decorator)[0]);
  const defined = (each: Syntax): Syntax | undefined => field(each, "name") ?? field(each.children[0], "left");
  return /^\w+$/.test(name) && rootOf(decorator).children.some((each) => defined(each)?.text === name);
}

const hasNoRows = (decorator: Syntax): boolean =>
  parts(decorator).some((call) => callee(call).endsWith("parametrize") && spelled(argumentsOf(call)[1]) === "");

function markOf(expression: Syntax | undefined): string {
  const [first] = argumentsOf(expression);
  const condition = spelled(field(first, "name")) === "condition" ? field(first, "value") : first;
  const conditional = condition && !/^(keyword_argument|string)$/.test(condition.type);
  const name = callee(expression) || spelled(expression);
  if (conditional && /(skipif|xfail)$/i.test(name)) return `skip if ${spaced(condition)}`;
  if (conditional && name.endsWith("skipUnless")) return `run if ${spaced(condition)}`;
  return /\.skip$|xfail$/.test(name) ? name : spelled(expression).replace(/reason=.*/s, "");
}

const inherited = new WeakMap<Syntax, Set<string>>();

/** The classes that others of this scope inherit from, whose tests run as part of those. */
function inheritedIn(scope: Syntax): Set<string> {
  const bases = (each: Syntax): string[] => parts(field(definition(each), "superclasses")).map(({ text }) => text);
  const names = inherited.get(scope) ?? new Set(scope.children.flatMap(bases));
  inherited.set(scope, names);
  return names;
}

function isMixin(statement: Syntax): boolean {
  const node = definition(statement);
  const isTest = (each: Syntax): boolean => /^test/.test(spelled(field(definition(each), "name")));
  const isInherited = inheritedIn(statement.parent ?? statement).has(spelled(field(node, "name")));
  return isInherited && parts(field(node, "body")).some(isTest);
}

function marks(statement: Syntax): string[] {
  const node = definition(statement);
  const collected =
    node.type !== "class_definition" ||
    /^Test/.test(spelled(field(node, "name"))) ||
    parts(field(node, "superclasses")).some(({ text }) => text !== "object") ||
    isMixin(statement);
  const off = statement.children.filter(
    (each) => each.type === "decorator" && (OFF.test(spelled(each)) || hasNoRows(each) || isHomeMade(each)),
  );
  return [...off.map((each) => markOf(parts(each)[0])), ...(collected ? [] : ["a class that is not collected"])];
}

function outerMark(statement: Syntax): string | undefined {
  if (statement.type === "delete_statement")
    return statement.parent?.type === "module" && /(^del|\.)test/i.test(spelled(statement)) ? "del" : undefined;
  const method = statement.parent?.parent?.type === "class_definition" ? spelled(field(statement, "name")) : "";
  if (/^(__init__|__new__|__call__|run)$/.test(method)) return `its class's ${method}`;
  const name = spelled(field(statement, "left"));
  const value = field(statement, "right");
  if (name === "pytestmark") {
    const off = (value?.type === "list" ? parts(value) : [value]).filter((each) => /skip|xfail/.test(spelled(each)));
    return off.map(markOf).join(" or ") || undefined;
  }
  return /__(test|unittest_skip)__$/.test(name) ? `${name} = ${spelled(value)}` : undefined;
}

const STEERING =
  /^(collect_ignore(_glob)?|load_tests|pytest_(collection\w*|ignore_collect|pycollect_\w+|runtest\w*|pyfunc_call|report_teststatus|sessionfinish|cmdline_main))$/;

function hazard(statement: Syntax): string | undefined {
  const name =
    spelled(field(definition(statement), "name") ?? field(statement, "left")) || callee(statement).split(".")[0];
  return name && STEERING.test(name) ? `${name} decides which tests run or pass` : undefined;
}

function imports(statement: Syntax, path: string): Import[] {
  if (!/^import(_from)?_statement$/.test(statement.type)) return [];
  const module = spelled(field(statement, "module_name"));
  const from = module.startsWith(".")
    ? posix.join("/", posix.dirname(path), module.slice(1).replace(/^\./, "../"))
    : module;
  return statement.children
    .filter((child) => child.field === "name")
    .map((node) => {
      const symbol = spelled(field(node, "name") ?? node);
      const name = field(node, "alias")?.text ?? symbol;
      return from ? { name, symbol, from } : { name, symbol: "", from: symbol };
    });
}

function iterated(node: Syntax): Syntax | undefined {
  if (node.type === "for_statement") return field(node, "right");
  if (node.type === "keyword_argument")
    return field(node, "name")?.text === "params" && /fixture$/.test(callee(node.parent?.parent))
      ? field(node, "value")
      : undefined;
  if (callee(node).endsWith("parametrize")) return argumentsOf(node)[1];
  return callee(node) === "parameterized.expand" ? argumentsOf(node)[0] : undefined;
}

const ONE_OPERAND = /^self\.assert(True|False|Is(Not)?None)$/;
const TWO_OPERANDS = /^self\.assert(Not|List|Dict|Count)?(Equal|In|Is|IsNot|IsInstance|(Greater|Less)(Equal)?)$/;

const LOGGING = /^(p?print|(log|logger|logging)\.(debug|info))$/;

function idle(node: Syntax): boolean {
  if (node.parent?.type === "assert_statement") return node.named && parts(node.parent)[0] !== node;
  if (node.parent?.type === "argument_list" && node.type !== "keyword_argument") {
    const called = callee(node.parent.parent);
    const place = ONE_OPERAND.test(called) ? 1 : TWO_OPERANDS.test(called) ? 2 : undefined;
    return place !== undefined && parts(node.parent)[place] === node;
  }
  if (node.type === "keyword_argument")
    return /^(msg|ids?)$/.test(spelled(field(node, "name"))) && /assert|pytest\./.test(callee(node.parent?.parent));
  return node.parent?.type === "expression_statement" && (node.type === "string" || LOGGING.test(callee(node)));
}

export const python: Language = {
  grammar: () => "python",
  role,
  marks,
  outerMark,
  hazard,
  imports,
  iterated,
  idle,
  quits:
    /^((pytest\.)?(skip|xfail|importorskip|exit)|self\.skipTest|request\.applymarker|request\.node\.add_marker|(unittest\.)?SkipTest|sys\.exit|os\._exit|SystemExit)$/,
};
