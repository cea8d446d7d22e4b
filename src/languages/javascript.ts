// JavaScript and TypeScript.
import { existsSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { parse } from "jsonc-parser";
import { z } from "zod";
import { readText } from "../base/files.ts";
import { orNothing } from "../base/problem.ts";
import type { Check, Folder, Import, Language, Role } from "./language.ts";
import * as syntax from "./syntax.ts";
import { argumentsOf, callee, field, find, parts, type Syntax, spaced, spelled } from "./syntax.ts";

const EXTENSIONS = "{js,jsx,ts,tsx,mjs,cjs,mts,cts}";
const isTyped = (path: string): boolean => /\.[cm]?tsx?$/.test(path);

/** The install command for each lockfile. Its first word is the package manager. */
const INSTALLS: Record<string, string> = {
  "package-lock.json": "npm ci --prefer-offline --no-audit --no-fund",
  "npm-shrinkwrap.json": "npm ci --prefer-offline --no-audit --no-fund",
  "pnpm-lock.yaml": "pnpm install --frozen-lockfile --prefer-offline",
  "yarn.lock": "yarn install --frozen-lockfile",
  "bun.lock": "bun install --frozen-lockfile",
  "bun.lockb": "bun install --frozen-lockfile",
};

/** A project that has changed its package manager may have kept the old lockfile. `packageManager` says which counts. */
function install(dir: string): string | undefined {
  const has = (name: string): boolean => existsSync(join(dir, name));
  const { packageManager } = PackageJson.parse(parse(orNothing(() => readText(join(dir, "package.json"))) ?? ""));
  const present = Object.keys(INSTALLS).filter(has);
  const [lockfile = ""] = [
    ...present.filter((name) => INSTALLS[name]?.startsWith(`${packageManager.split("@")[0]} `)),
    ...present,
  ];
  return lockfile === "yarn.lock" && has(".yarnrc.yml") ? "yarn install --immutable" : INSTALLS[lockfile];
}

/** A workspace keeps its lockfile above its packages. */
function packageManagerOf(dir: string): string {
  const isTop = existsSync(join(dir, ".git")) || dirname(dir) === dir;
  return install(dir)?.split(" ")[0] ?? (isTop ? "npm" : packageManagerOf(dirname(dir)));
}

const PackageJson = z
  .object({ scripts: z.record(z.string(), z.string()).catch({}), packageManager: z.string().catch("") })
  .catch({ scripts: {}, packageManager: "" });

const SCRIPTS: [name: string, kind: Check["kind"], spellings: string[]][] = [
  ["lint", "lint", ["lint", "lint:check", "lint:ci", "eslint"]],
  ["typecheck", "types", ["typecheck", "type-check", "check-types", "check:types", "test:types", "types", "tsc"]],
  ["build", "other", ["build"]],
  ["test", "test", ["test", "test:ci", "test:run", "test:unit", "tests"]],
];

export const scriptsIn = (packageJson: string): Record<string, string> => PackageJson.parse(parse(packageJson)).scripts;

/** npm's placeholder, and scripts that change files or never end. */
const NOT_A_CHECK =
  /no test specified|--(watch(All)?|fix|write|apply|ui)(?![\w-]|[= ]false)|\b(tsc|jest|mocha|rollup)\b[^&|;]* -w\b|\b(nodemon|(vitest|vite|next|webpack) (watch|dev|serve))(?!\S)/;
const ESLINT = "node_modules/.bin/eslint";

async function findChecks({ dir, has, text }: Folder): Promise<Check[]> {
  const { scripts, packageManager } = PackageJson.parse(parse(await text("package.json")));
  const manager = /^(npm|pnpm|yarn|bun)@/.exec(packageManager)?.[1] ?? packageManagerOf(dir);
  const checks = SCRIPTS.flatMap(([name, kind, spellings]): Check[] => {
    const script = spellings.find((each) => scripts[each]?.trim() && !NOT_A_CHECK.test(scripts[each]));
    // `bun test` is Bun's own runner, not the script.
    const run = script === "test" && manager !== "bun" ? "" : "run ";
    return script ? [{ name, command: `${manager} ${run}${script}`, kind }] : [];
  });
  const hasEslint = has(/^(eslint\.config\.|\.eslintrc)/) && existsSync(join(dir, ESLINT));
  if (hasEslint && !checks.some(({ kind }) => kind === "lint"))
    checks.push({ name: "eslint", command: `${ESLINT} .`, kind: "lint" });
  return checks;
}

/** The names in `test.concurrent.each(rows)(…)`, and the condition of a `skipIf`. */
function chain(node: Syntax | undefined): string[] {
  if (node?.kind === "member" || node?.type === "subscript_expression")
    return [...chain(node.children[0]), spelled(parts(node).at(-1))];
  if (node?.kind !== "call") return [node?.kind === "name" ? node.text : ""];
  const names = chain(node.children[0]);
  const verb = /^(skipIf|todoIf)$/.test(names.at(-1) ?? "") ? "skip" : /^if$|If$/.test(names.at(-1) ?? "") && "run";
  return verb ? [...names, `${verb} if ${spaced(field(node, "arguments"))}`] : names;
}

const callIn = (statement: Syntax): Syntax | undefined =>
  [statement.type === "await_expression" ? parts(statement)[0] : statement].find((node) => node?.kind === "call");

/** A project's own name for a test that only runs sometimes, such as `testOrSkipOnMac`. */
const CONDITIONAL = /^(describe|test|it)(Or|If|Unless|Skip)([A-Z]\w*)?$/;

function role(statement: Syntax): Role | undefined {
  const call = callIn(statement);
  const names = chain(call).filter((word) => word !== "Deno");
  const [title, ...rest] = argumentsOf(call);
  const first = CONDITIONAL.exec(names[0] ?? "")?.[1] ?? names[0] ?? "";
  const name = title?.type === "string" || rest.length > 0 ? spelled(title) : "";
  if (names.some((word) => /^(before|after)(Each|All)?$/.test(word))) return { kind: "hook", name: first };
  if (/^[xf]?(describe|suite|context)$/.test(first) || (first === "test" && names[1] === "describe"))
    return { kind: "suite", name };
  // Playwright's `test.skip(condition)` skips other tests, and is no test itself.
  const isSkipCall = names[1] === "skip" && title?.type !== "string" && !field(rest.at(-1), "body");
  return /^([xf]?it|x?test|x?specify)$/.test(first) && !isSkipCall ? { kind: "test", name } : undefined;
}

const MARK =
  /^(skip|todo|only|fails|failing|fixme|ignore|expectFailure|(skip|run) if .*|[xf](it|test|describe|context|specify))$/s;

/** `testOrSkipOnMac` becomes `skip if OnMac`. */
const asCondition = (word: string): string =>
  word
    .replace(/^(?:describe|test|it)(?:OrSkip|Unless|Skip)(?=[A-Z])/, "skip if ")
    .replace(/^(?:describe|test|it)If(?=[A-Z])/, "run if ");

/** The mark in one option of `test("name", { skip: true }, …)`. */
function optionMarks(option: Syntax): string[] {
  const key = spelled(field(option, "key") ?? option);
  const value = spaced(field(option, "value") ?? option);
  if (value === "false" || !(MARK.test(key) || option.type === "spread_element")) return [];
  return [/^(skip|todo|ignore)$/.test(key) ? `skip if ${value}` : spaced(option)];
}

function marks(statement: Syntax): string[] {
  const call = callIn(statement);
  const words = chain(call).filter((word) => MARK.test(word) || CONDITIONAL.test(word));
  const inArguments = argumentsOf(call).flatMap((argument) => {
    if (argument.type === "generator_function") return "a generator, which never starts";
    return argument.type === "object" ? parts(argument).flatMap(optionMarks) : [];
  });
  return [...words.map(asCondition), ...inArguments];
}

function hazard(statement: Syntax): string | undefined {
  const isFocused = role(statement) && marks(statement).some((mark) => /^(only|fit|fdescribe)\b/.test(mark));
  return isFocused ? `only "${role(statement)?.name}" is run` : undefined;
}

function moduleAt(path: string, specifier: string): string {
  const from = specifier.startsWith(".") ? posix.join("/", posix.dirname(path), specifier) : specifier;
  return from.replace(/^node:|(\/index)?(\.[cm]?[jt]sx?)?$/g, "");
}

function imports(statement: Syntax, path: string): Import[] {
  const value = field(statement, "value");
  const loaded = value?.kind === "member" || value?.type === "await_expression" ? parts(value)[0] : value;
  const source = /^(require|import)$/.test(callee(loaded)) ? argumentsOf(loaded)[0] : field(statement, "source");
  if (!source) return [];
  const isBinding = ({ kind, type }: Syntax): boolean =>
    kind === "name" || /^(import_specifier|pair_pattern)$/.test(type);
  return find(field(statement, "name") ?? statement, isBinding).map((node) => ({
    name: spelled(parts(node).at(-1) ?? node),
    symbol: spelled(node.type === "identifier" ? field(value, "property") : (parts(node)[0] ?? node)),
    from: moduleAt(path, source.text),
  }));
}

function cases(node: Syntax): Syntax | undefined {
  if (node.type === "for_in_statement") return field(node, "right");
  const method = node.kind === "call" ? field(node.children[0], "property")?.text : undefined;
  if (method === "each" || method === "for") return field(node, "arguments");
  return method === "forEach" ? node.children[0]?.children[0] : undefined;
}

const MODULE_MOCK = /^(vi|jest)\.(mock|doMock|unstable_mockModule|setMock)$|(^|\.)mock\.module$/;
const MEMBER_MOCK = /(^|\.)mock\.method$|^(vi|jest|sinon|sandbox)\.(stub(Global)?|replace(Property)?)$/;

function mocks(node: Syntax, path: string): string[] {
  const [owner, member] = node.kind === "assignment" ? parts(field(node, "left")) : [];
  if (callee(owner) === "require") return [spelled(member), `.${spelled(member)}`];
  const called = callee(node);
  const [first, second] = argumentsOf(node);
  if (MODULE_MOCK.test(called)) return [`from ${moduleAt(path, spelled(argumentsOf(first)[0] ?? first))}`];
  // A spy replaces nothing until it is told what to answer.
  const isMock = MEMBER_MOCK.test(called) || (called.endsWith("spyOn") && node.parent?.kind === "member");
  const name = isMock && [first, second].find((each) => each?.type === "string")?.text;
  return name ? [name, `.${name}`] : [];
}

const LOGGING =
  /^(console|log|logger)\.(log|debug|info|warn|error|trace)$|^t\.(log|diagnostic)$|^this\.(timeout|slow)$/;

function isIrrelevant(node: Syntax): boolean {
  if (node.parent?.type === "expression_statement") return LOGGING.test(callee(node)) || node.text === "use strict";
  // The planned number of assertions grows with the test.
  const isPlan = node.kind === "number" && /^(expect\.assertions|t\.plan)$/.test(callee(node.parent?.parent));
  return isPlan && node.text !== "0";
}

function emptyBody(definition: Syntax, body: Syntax, source: string, path: string): syntax.Splice {
  if (body.kind !== "block") {
    const typed = `(true as boolean) ? (undefined as never) : (${syntax.sourceOf(body, source)})`;
    return syntax.replacing(body, isTyped(path) ? typed : "undefined");
  }
  const isSetter = definition.children.some(({ type }) => type === "set");
  const exit = isTyped(path) ? `if (true as boolean) return${isSetter ? "" : " undefined as never"};` : "return;";
  // A constructor must still call its parent's constructor.
  const parentCall = parts(body).find((statement) => callee(statement.children[0]) === "super");
  return syntax.inserting(parentCall?.end ?? body.at + 1, `${parentCall ? ";" : ""} ${exit}`);
}

export const javascript: Language = {
  files: {
    grammars: { tsx: [".js", ".jsx", ".mjs", ".cjs", ".tsx"], typescript: [".ts", ".mts", ".cts"] },
    tests: [`{*{.,_,-}{test,spec,cy,test-d},test,test-*}.${EXTENSIONS}`, `__tests__/**/*.${EXTENSIONS}`],
    support: [`{{vitest,jest}[.-]setup,setupTests,test[.-]{setup,utils,helpers}}.${EXTENSIONS}`],
    tooling: ["*.{config,conf,workspace,min}.*", "*.d.{ts,mts,cts}", "{gulpfile,Gruntfile}.*"],
    runsWholeFolder: true,
    sharedSetup: /setup\w*\.\w+$/i,
  },
  setup: {
    findChecks,
    manifests: [
      ...Object.keys(INSTALLS),
      "{package.json,pnpm-workspace.yaml,.npmrc,.yarnrc,.yarnrc.yml,bunfig.toml,patches/*.patch}",
    ],
    install,
  },
  syntax: {
    nodes: {
      ignored: `, async function let const var comment empty_statement hash_bang_line type type_annotation
        type_arguments type_parameters type_alias_declaration interface_declaration`,
      transparent: "parenthesized_expression as_expression satisfies_expression non_null_expression",
      wrapper: "expression_statement lexical_declaration variable_declaration export_statement",
      string: "string template_string",
      number: "number",
      name: "identifier shorthand_property_identifier shorthand_property_identifier_pattern",
      member: "member_expression",
      call: "call_expression",
      list: "array object",
      operation: "binary_expression",
      declaration: "variable_declarator",
      assignment: "assignment_expression augmented_assignment_expression",
      block: "statement_block class_body switch_body else_clause finally_clause",
      if: "if_statement ternary_expression",
      case: "switch_case",
      loop: "for_statement for_in_statement while_statement do_statement",
      function: `arrow_function function_expression function_declaration method_definition generator_function
        generator_function_declaration`,
      class: "class class_declaration abstract_class_declaration",
    },
    normalize: (node) => {
      if (node.type === "jsx_text") node.text = node.text.trim().replace(/\s+/g, " ");
      return node.type === "jsx_text" && !node.text ? undefined : node;
    },
  },
  tests: {
    role,
    namedByString: true,
    marks,
    hazard,
    imports,
    cases,
    mocks,
    isIrrelevant,
    quits: /^((t|this|ctx|context|test)\.(todo|fixme|end)|(\w+\.)?skip|pending|done|process\.exit)$/,
  },
  assertions: {
    any: /(^|[( ])(assert\w*|expect|should|t \. (is|not|true|false|truthy|falsy|like|regex|ok|same|match|snapshot|\w*([eE]qual|[tT]hrows)\w*))\b/,
    equality: /\. (toBe(Null|Undefined|NaN)?|eql?|same|to\w+(With|Times)|expect)\b/,
    operands: [
      [/^(assert(\.ok)?|expect)$/, 1],
      [/^assert\.\w*[eE]qual$/, 2],
    ],
    tellsTrueFromTruthy: true,
  },
  experiments: {
    emptyBody,
    // An emptied constructor leaves its fields unset, which is a type error.
    keepBuilding: (source, path) => (isTyped(path) ? source.replace(/^(#!.*\n)?/, "$1// @ts-nocheck\n") : source),
    crash: (message) => `;throw new Error("${message}");`,
    noValue: (path) => (isTyped(path) ? "(undefined as never)" : "undefined"),
    unmutated: /^(console|log|logger|debug)\b|^setTimeout$|[sS]leep$/,
  },
};
