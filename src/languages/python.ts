import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { parse as parseToml } from "smol-toml";
import { z } from "zod";
import { readText } from "../base/files.ts";
import { orNothing } from "../base/problem.ts";
import type { Check, Folder, Import, Language, Role } from "./language.ts";
import {
  ancestors,
  argumentsOf,
  callee,
  dotted,
  field,
  nameOf,
  parts,
  replacing,
  type Syntax,
  spaced,
  spelled,
} from "./syntax.ts";

const INSTALLS: Record<string, string> = {
  "uv.lock": "uv sync --locked",
  "poetry.lock": "poetry install --no-interaction",
  "pdm.lock": "pdm sync",
  "Pipfile.lock": "pipenv sync --dev",
};

const Pyproject = z.object({
  project: z.object({ "optional-dependencies": z.record(z.string(), z.array(z.string())).optional() }).optional(),
  tool: z.object({ uv: z.object({ workspace: z.unknown().optional() }).optional() }).optional(),
});

/** By default uv installs no extra, and of a workspace only the top project. All extras together may be huge, or conflict. */
function uvFlags(dir: string): string {
  const { project, tool } =
    orNothing(() => Pyproject.parse(parseToml(readText(join(dir, "pyproject.toml")) ?? ""))) ?? {};
  const extras = Object.entries(project?.["optional-dependencies"] ?? {});
  const withPytest = extras.filter(
    ([name, all]) => /^[\w.-]+$/.test(name) && all.some((each) => /^pytest/i.test(each)),
  );
  const [extra] = withPytest.find(([name]) => name.startsWith("test")) ?? withPytest[0] ?? [];
  return `${tool?.uv?.workspace ? " --all-packages" : ""}${extra ? ` --extra ${extra}` : ""}`;
}

function install(dir: string): string | undefined {
  const lockfile = Object.keys(INSTALLS).find((name) => existsSync(join(dir, name))) ?? "";
  return lockfile === "uv.lock" ? INSTALLS[lockfile] + uvFlags(dir) : INSTALLS[lockfile];
}

const TEST_FILE = /(^|\/)(test_\w*|\w+_test)\.py$/;

const hasTests = async ({ has, hasBelow }: Folder): Promise<boolean> =>
  has(TEST_FILE) || (await hasBelow("tests", TEST_FILE)) || hasBelow("test", TEST_FILE);

/** The command that runs a tool in the project's own environment. */
function commandFor({ dir, has }: Folder, tool: string): string {
  const installed = [`.venv/bin/${tool}`, `venv/bin/${tool}`].find((path) => existsSync(join(dir, path)));
  if (installed) return installed;
  if (has(/^uv\.lock$/)) return `uv run${uvFlags(dir)} ${tool}`;
  return has(/^poetry\.lock$/) ? `poetry run ${tool}` : tool;
}

async function findChecks(folder: Folder): Promise<Check[]> {
  const config = await folder.text("pyproject.toml", "setup.cfg", "tox.ini");
  const checks: Check[] = [];
  const usesPytest = /^\[(tool[.:])?pytest/m.test(config) || folder.has(/^(\.?pytest\.(ini|toml)|conftest\.py)$/);
  if (usesPytest || (await hasTests(folder)))
    checks.push({ name: "pytest", command: commandFor(folder, "pytest"), kind: "test" });
  const ruff = commandFor(folder, "ruff");
  const usesRuff = /^\[tool\.ruff/m.test(config) || folder.has(/^\.?ruff\.toml$/);
  if (usesRuff && (ruff !== "ruff" || folder.isOnPath(ruff)))
    checks.push({ name: "ruff", command: `${ruff} check --no-fix .`, kind: "lint" });
  return checks;
}

/** A function or class without its decorators. */
const undecorated = (statement: Syntax): Syntax => field(statement, "definition") ?? statement;
const decoratorsOf = (statement: Syntax): Syntax[] =>
  statement.children.filter(({ type }) => type === "decorator").flatMap(parts);
const decoratorName = (decorator: Syntax | undefined): string => callee(decorator) || spelled(decorator);
const basesOf = (statement: Syntax): string[] => parts(field(undecorated(statement), "superclasses")).map(spelled);

/** A class with tests that run as part of another class of the same file. */
function isMixin(statement: Syntax): boolean {
  const node = undecorated(statement);
  const hasTest = parts(field(node, "body")).some((each) => nameOf(undecorated(each)).startsWith("test"));
  return hasTest && parts(statement.parent).some((other) => basesOf(other).includes(nameOf(node)));
}

function role(statement: Syntax): Role | undefined {
  const node = undecorated(statement);
  const name = nameOf(node);
  if (node.kind === "class")
    return `${name} ${basesOf(node)}`.includes("Test") || isMixin(statement) ? { kind: "suite", name } : undefined;
  if (node.kind !== "function") return undefined;
  const fixture = spelled(decoratorsOf(statement).find((each) => decoratorName(each).endsWith("fixture")));
  if (/^(set_?up|tear_?down)(_?(class|method|module|function))?$/i.test(name) || fixture.includes("autouse=True"))
    return { kind: "hook", name };
  return name.startsWith("test") && !fixture ? { kind: "test", name } : undefined;
}

function canSkip(decorator: Syntax): boolean {
  const name = decoratorName(decorator);
  const hasNoCases = name.endsWith("parametrize") && spelled(argumentsOf(decorator)[1]) === "";
  // A decorator that the test's own file defines can do anything to the test.
  const isDefinition = (each: Syntax): boolean => (nameOf(each) || spelled(field(each.children[0], "left"))) === name;
  const isLocal = /^\w+$/.test(name) && parts(ancestors(decorator).at(-1)).some(isDefinition);
  return /skip|xfail|expectedFailure|nottest/i.test(name) || hasNoCases || isLocal;
}

function markOf(expression: Syntax | undefined): string {
  const [first] = argumentsOf(expression);
  const condition = nameOf(first) === "condition" ? field(first, "value") : first;
  const isConditional = condition && !/^(keyword_argument|string)$/.test(condition.type);
  const name = decoratorName(expression);
  if (isConditional && /(skipif|xfail)$/i.test(name)) return `skip if ${spaced(condition)}`;
  if (isConditional && name.endsWith("skipUnless")) return `run if ${spaced(condition)}`;
  return /\.skip$|xfail$/.test(name) ? name : spelled(expression).replace(/reason=.*/s, "");
}

function marks(statement: Syntax): string[] {
  const node = undecorated(statement);
  const isPlainClass = node.kind === "class" && basesOf(node).every((base) => base === "object");
  const isIgnored = isPlainClass && !nameOf(node).startsWith("Test") && !isMixin(statement);
  return [
    ...decoratorsOf(statement).filter(canSkip).map(markOf),
    ...(isIgnored ? ["a class that is not collected"] : []),
  ];
}

function outerMark(statement: Syntax): string | undefined {
  if (statement.type === "delete_statement")
    return statement.parent?.type === "module" && /(^del|\.)test/i.test(spelled(statement)) ? "del" : undefined;
  const method = statement.parent?.parent?.kind === "class" ? nameOf(statement) : "";
  if (/^(__init__|__new__|__call__|run)$/.test(method)) return `its class's ${method}`;
  const name = spelled(field(statement, "left"));
  const value = field(statement, "right");
  if (name !== "pytestmark") return /__(test|unittest_skip)__$/.test(name) ? `${name} = ${spelled(value)}` : undefined;
  const skips = (value?.type === "list" ? parts(value) : [value]).filter((each) => /skip|xfail/.test(spelled(each)));
  return skips.map(markOf).join(" or ") || undefined;
}

const RUNNER_HOOKS =
  /^(collect_ignore(_glob)?|load_tests|pytest_(collection\w*|ignore_collect|pycollect_\w+|runtest\w*|pyfunc_call|report_teststatus|sessionfinish|cmdline_main))$/;

function hazard(statement: Syntax): string | undefined {
  const name = nameOf(undecorated(statement)) || spelled(field(statement, "left")) || callee(statement).split(".")[0];
  return name && RUNNER_HOOKS.test(name) ? `${name} decides which tests run or pass` : undefined;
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
      const symbol = nameOf(node) || spelled(node);
      const name = field(node, "alias")?.text ?? symbol;
      return from ? { name, symbol, from } : { name, symbol: "", from: symbol };
    });
}

function cases(node: Syntax): Syntax | undefined {
  if (node.type === "for_statement") return field(node, "right");
  if (nameOf(node) === "params" && callee(node.parent?.parent).endsWith("fixture")) return field(node, "value");
  if (callee(node).endsWith("parametrize")) return argumentsOf(node)[1];
  return callee(node) === "parameterized.expand" ? argumentsOf(node)[0] : undefined;
}

function mocks(node: Syntax): string[] {
  const [owner, key] = node.kind === "assignment" ? parts(field(node, "left")) : [];
  if (dotted(owner) === "sys.modules") return [`from ${key?.text}`];
  // `client.patch` is an HTTP request.
  if (!/(^|mock\w*\.)patch$|(^|\.)(patch\.object|setattr)$/i.test(callee(node))) return [];
  const name = argumentsOf(node)
    .find(({ type }) => type === "string")
    ?.text.replace(/.*\./, "");
  return name ? [name, `.${name}`] : [];
}

function isIrrelevant(node: Syntax): boolean {
  if (node.parent?.type === "assert_statement") return node.named && parts(node.parent)[0] !== node;
  if (node.type === "keyword_argument")
    return /^(msg|ids?)$/.test(nameOf(node)) && /assert|pytest\./.test(callee(node.parent?.parent));
  const isLog = /^(p?print|(log|logger|logging)\.(debug|info))$/.test(callee(node));
  return node.parent?.type === "expression_statement" && (node.type === "string" || isLog);
}

function normalize(node: Syntax): Syntax {
  if (node.type === "concatenated_string" && node.children.every(({ type }) => type === "string"))
    return Object.assign(node, { type: "string", kind: "string", text: spelled(node), children: [] });
  if (callee(node) !== "pytest.param") return node;
  // `pytest.param(1, 2, id="a")` is the case `(1, 2)`.
  const children = argumentsOf(node).filter((each) => nameOf(each) !== "id");
  return children.length > 1 ? Object.assign(node, { type: "tuple", kind: "list", children }) : (children[0] ?? node);
}

export const python: Language = {
  files: {
    grammars: { python: [".py"] },
    tests: ["{test_*,*_test,tests}.py"],
    support: ["conftest.py"],
    tooling: ["{setup,noxfile,*_pb2}.py"],
    sharedSetup: /(^|\/)conftest\.py$/,
    sharesNames: (owner, user) => owner.endsWith("conftest.py") && user.startsWith(owner.replace(/conftest\.py$/, "")),
  },
  setup: {
    findChecks,
    manifests: [
      ...Object.keys(INSTALLS),
      "{pyproject.toml,setup.py,setup.cfg,Pipfile,requirements*.txt,requirements/*.txt}",
    ],
    install,
  },
  syntax: {
    nodes: {
      ignored: ", async comment line_continuation pass_statement type",
      transparent: "parenthesized_expression",
      wrapper: "expression_statement",
      string: "string",
      number: "integer float",
      name: "identifier",
      member: "attribute",
      call: "call",
      list: "list tuple set dictionary",
      operation: "binary_operator boolean_operator comparison_operator",
      assignment: "assignment augmented_assignment",
      block: "block else_clause finally_clause",
      if: "if_statement elif_clause conditional_expression",
      case: "case_clause",
      loop: "for_statement while_statement",
      function: "function_definition",
      class: "class_definition",
    },
    normalize,
  },
  tests: {
    role,
    marks,
    outerMark,
    hazard,
    imports,
    cases,
    mocks,
    isIrrelevant,
    quits:
      /^((pytest\.)?(skip|xfail|importorskip|exit)|self\.skipTest|request\.applymarker|request\.node\.add_marker|(unittest\.)?SkipTest|sys\.exit|os\._exit|SystemExit)$/,
  },
  assertions: {
    any: /(^|[( ])(assert\w*|expect|should|raises|warns)\b/,
    equality: /\. assertIs(None)?\b|\bassert_\w*with\b/,
    operands: [
      [/^self\.assert(True|False|Is(Not)?None)$/, 1],
      [/^self\.assert(Not|List|Dict|Count)?(Equal|In|Is|IsNot|IsInstance|(Greater|Less)(Equal)?)$/, 2],
    ],
  },
  experiments: {
    emptyBody: (_, body) => replacing(body, "pass"),
    crash: (message) => `raise RuntimeError("${message}")`,
    not: "not ",
    emptyStatement: "pass",
    noValue: () => "None",
    opposites: { and: "or", or: "and", is: "is not", "is not": "is", in: "not in", "not in": "in" },
    unmutated: /^(log|logger|logging|warnings)\b|^print$|sleep$/,
  },
};
