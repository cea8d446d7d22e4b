import { posix } from "node:path";
import type { Import, Language, Role } from "./language.ts";
import { isThisPlatform } from "./platform.ts";
import {
  argumentsOf,
  callee,
  field,
  find,
  inserting,
  nameOf,
  parts,
  type Syntax,
  sourceOf,
  spelled,
} from "./syntax.ts";

/** Go gives a meaning to two comments: a build tag, and an example's output, which runs to the end of the function. */
const DIRECTIVE = /\/\/(?:go:| \+)build.*|\/\/ (?:Unordered o|O)utput:.*(?:\s*\/\/.*)*/y;

function normalize(node: Syntax, source: string): Syntax | undefined {
  if (node.type !== "comment") return node;
  const directive = Object.assign(new RegExp(DIRECTIVE), { lastIndex: node.at }).exec(source)?.[0];
  return directive ? Object.assign(node, { text: directive.replace(/\s+(\/\/\s*)?/g, " ") }) : undefined;
}

function role(statement: Syntax): Role | undefined {
  const name = statement.kind === "function" ? nameOf(statement) : "";
  if (name === "TestMain" || name === "init") return { kind: "hook", name };
  return /^(Test|Fuzz|Example)(?![a-z])/.test(name) ? { kind: "test", name } : undefined;
}

const ARCHITECTURE = process.arch === "x64" ? "amd64" : process.arch;
const isSet = (tag: string): boolean => isThisPlatform(tag) || tag === ARCHITECTURE || /^(go1\.\d+|gc|cgo)$/.test(tag);

/** Works out an expression such as `!0&&(1||0)`. */
function evaluate(logic: string): string {
  const next = logic
    .replace(/!([01])/g, (_, bit) => (bit === "0" ? "1" : "0"))
    .replace(/\(([01])\)/g, "$1")
    .replace(/([01])&&([01])/g, (_, left, right) => (left === "1" ? right : "0"))
    .replace(/(?<![&!])([01])\|\|([01])(?!&)/g, (_, left, right) => (left === "1" ? "1" : right));
  return next === logic ? logic : evaluate(next);
}

/** A build tag that this machine does not satisfy, with no `-tags` given. */
function outerMark({ type, text }: Syntax): string | undefined {
  const tags = type === "comment" && /^\/\/(?:go:| ?\+)build(.{0,1000})/.exec(text)?.[1]?.trim();
  if (!tags) return undefined;
  const logic = text.includes("+build") ? tags.replaceAll(",", "&&").replace(/\s+/g, "||") : tags;
  return evaluate(logic.replace(/[\w.]+/g, (tag) => (isSet(tag) ? "1" : "0")).replace(/\s/g, "")) === "1"
    ? undefined
    : text;
}

/** `TestMain` must use its parameter to run the tests. Neither it nor `init` may call `os.Exit(0)`. */
function hazard(statement: Syntax): string | undefined {
  if (role(statement)?.kind !== "hook") return undefined;
  const parameter = nameOf(field(statement, "parameters")?.children[0]);
  const runsTests = !parameter || find(field(statement, "body"), ({ text }) => text === parameter).length > 0;
  const exits = find(statement, (node) => callee(node) === "os.Exit" && spelled(argumentsOf(node)[0]) === "0");
  return runsTests && exits.length === 0 ? undefined : `${nameOf(statement)} passes whatever the tests do`;
}

const imports = (statement: Syntax): Import[] =>
  find(statement.type === "import_declaration" ? statement : undefined, ({ type }) => type === "import_spec").map(
    (node) => {
      const from = spelled(field(node, "path"));
      return { name: nameOf(node) || posix.basename(from), symbol: "", from };
    },
  );

function isIrrelevant(node: Syntax): boolean {
  const { type, parent } = node;
  // Linters ask for `_ =` before a call, and for `n := n` in a loop.
  if (parent?.kind === "assignment" && node.field !== "right") return /^_+$/.test(spelled(field(parent, "left")));
  if (type === "short_var_declaration") return spelled(field(node, "left")) === spelled(field(node, "right"));
  if (type === "argument_list") return /^[tb]\.(Error|Fatal|Skip)f?$/.test(callee(parent));
  if (type === "string") return callee(parent?.parent) === "t.Run";
  return type === "field_declaration_list" || /^(t\.(Logf?|Helper|Parallel)|log\.Print\w*)$/.test(callee(node));
}

/** What a `return` needs after it to give the zero value of each result. */
function zeroResults(definition: Syntax, source: string): string {
  const result = field(definition, "result");
  const results = result?.type === "parameter_list" ? parts(result) : result ? [result] : [];
  const areNamed = results.some((each) => each.type === "parameter_declaration" && nameOf(each));
  return areNamed ? "" : results.map((each) => `*new(${sourceOf(each, source)})`).join(", ");
}

export const go: Language = {
  files: {
    grammars: { go: [".go"] },
    tests: ["*_test.go"],
    tooling: ["*.pb.go"],
    // Names that start with `_` or `.`, and files for other systems.
    ignored:
      /(^|\/)[_.]|_(windows|plan9|js|wasm|wasip1|aix|solaris|illumos|android|ios|zos|dragonfly|\w+bsd|386|arm|s390x|loong64|(mips|ppc|riscv)\w*)_test/,
    sharedSetup: /_test\.go$/,
    sharesNames: (owner, user) => posix.dirname(owner) === posix.dirname(user),
    reportedAs: "folder",
  },
  setup: {
    findChecks: async ({ has }) => (has(/^go\.mod$/) ? [{ name: "go", command: "go test ./...", kind: "test" }] : []),
    manifests: ["go.{mod,sum,work}"],
  },
  syntax: {
    nodes: {
      ignored: ", const var empty_statement type type_arguments type_declaration",
      transparent: "parenthesized_expression",
      wrapper: "expression_statement var_declaration var_spec_list const_declaration",
      string: "interpreted_string_literal raw_string_literal",
      number: "int_literal float_literal",
      name: "identifier",
      member: "selector_expression",
      call: "call_expression",
      list: "literal_value",
      operation: "binary_expression",
      declaration: "short_var_declaration var_spec const_spec range_clause",
      assignment: "assignment_statement",
      block: "block statement_list",
      if: "if_statement",
      case: "expression_case type_case default_case communication_case",
      loop: "for_statement",
      function: "function_declaration method_declaration func_literal",
    },
    normalize,
  },
  tests: {
    role,
    outerMark,
    hazard,
    imports,
    cases: (node) => (node.type === "range_clause" ? field(node, "right") : undefined),
    isIrrelevant,
    quits: /^((t|tb|b|f)\.Skip(f|Now)?|os\.Exit|runtime\.Goexit)$/,
  },
  assertions: {
    any: /(^|[( ])(assert\w*|expect|require \. [A-Z]\w+|t \. (Error|Fatal|Fail\w*))\b/,
    equality: /\. (Same|JSONEq|Nil|NoError|ErrorIs|Empty|Zero|Exactly)\b/,
    operands: [
      [/^(assert|require)\.(True|False|(Not)?(Nil|Empty|Zero)|(No)?Error)f?$/, 2],
      [/^(assert|require)\.((Not)?(Equal|Contains)|Len|ErrorIs|EqualError)f?$/, 3],
    ],
  },
  experiments: {
    emptyBody: (definition, body, source) =>
      inserting(body.at + 1, ` if true { return ${zeroResults(definition, source)} };`),
    crash: (message) => `func init() { panic("${message}") }`,
    unmutated: /^(log|logger|slog|debug)\b|^(print|make|panic)$|\.(Print\w*|Errorf|Sleep)$/,
  },
};
