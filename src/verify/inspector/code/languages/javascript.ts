import { posix } from "node:path";
import type { Import, Language, Role } from "../language.ts";
import { argumentsOf, callee, field, find, isCall, isMember, parts, type Syntax, spaced, spelled } from "../syntax.ts";

/** The names in `test.concurrent.each(rows)(…)`, with the condition of a `skipIf`. */
function chain(node: Syntax | undefined): string[] {
  if (!node) return [];
  if (node.type === "await_expression") return chain(parts(node)[0]);
  if (isMember(node) || node.type === "subscript_expression")
    return [...chain(node.children[0]), spelled(parts(node).at(-1))];
  if (!isCall(node)) return [node.type === "identifier" ? node.text : ""];
  const names = chain(node.children[0]);
  const verb = /^(skipIf|todoIf)$/.test(names.at(-1) ?? "") ? "skip" : /^if$|If$/.test(names.at(-1) ?? "") && "run";
  return verb ? [...names, `${verb} if ${spaced(field(node, "arguments"))}`] : names;
}

const callIn = (statement: Syntax): Syntax | undefined =>
  [statement.type === "await_expression" ? parts(statement)[0] : statement].find((node) => node && isCall(node));

/** A project's own name for a test that only runs sometimes, such as `testOrSkipOnWindows`. */
const CONDITIONAL = /^(describe|test|it)(Or|If|Unless|Skip)([A-Z]\w*)?$/;

function role(statement: Syntax): Role | undefined {
  const call = callIn(statement);
  const names = chain(call).filter((word) => word !== "Deno");
  const [title, ...rest] = argumentsOf(call);
  const [first = "", name] = [
    CONDITIONAL.exec(names[0] ?? "")?.[1] ?? names[0],
    title?.type === "string" || rest.length > 0 ? spelled(title) : "",
  ];
  if (names.some((word) => /^(before|after)(Each|All)?$/.test(word))) return { kind: "hook", name: first };
  if (/^[xf]?(describe|suite|context)$/.test(first) || (first === "test" && names[1] === "describe"))
    return { kind: "suite", name };
  const conditional = names[1] === "skip" && title?.type !== "string" && !field(rest.at(-1), "body");
  return /^([xf]?it|x?test|x?specify)$/.test(first) && !conditional ? { kind: "test", name } : undefined;
}

const OFF =
  /^(skip|todo|only|fails|failing|fixme|ignore|expectFailure|(skip|run) if .*|[xf](it|test|describe|context|specify))$/s;

/** `testOrSkipOnWindows` holds its condition in its name. */
const asCondition = (word: string): string =>
  word
    .replace(/^(?:describe|test|it)(?:OrSkip|Unless|Skip)(?=[A-Z])/, "skip if ")
    .replace(/^(?:describe|test|it)If(?=[A-Z])/, "run if ");

function optionMark(option: Syntax): string {
  const key = spelled(field(option, "key") ?? option);
  const value = field(option, "value");
  return /^(skip|todo|ignore)$/.test(key) ? `skip if ${spaced(value ?? option)}` : spaced(option);
}

function marks(statement: Syntax): string[] {
  const call = callIn(statement);
  const options = argumentsOf(call).flatMap((argument) => (argument.type === "object" ? parts(argument) : []));
  const set = options.filter((option) => spelled(field(option, "value")) !== "false");
  const off = set.filter(
    (option) => option.type === "spread_element" || OFF.test(spelled(field(option, "key") ?? option)),
  );
  return [
    ...chain(call)
      .filter((word) => OFF.test(word) || CONDITIONAL.test(word))
      .map(asCondition),
    ...(argumentsOf(call).some(({ type }) => type === "generator_function") ? ["a generator, which never starts"] : []),
    ...off.map(optionMark),
  ];
}

export function moduleAt(path: string, specifier: string): string {
  const from = specifier.startsWith(".") ? posix.join("/", posix.dirname(path), specifier) : specifier;
  return from.replace(/^node:|(\/index)?(\.[cm]?[jt]sx?)?$/g, "");
}

const isName = (node: Syntax): boolean =>
  /^(identifier|import_specifier|pair_pattern|shorthand_property_identifier_pattern)$/.test(node.type);

function imports(statement: Syntax, path: string): Import[] {
  const value = field(statement, "value");
  const loaded = value && (isMember(value) || value.type === "await_expression") ? parts(value)[0] : value;
  const source = /^(require|import)$/.test(callee(loaded)) ? argumentsOf(loaded)[0] : field(statement, "source");
  if (!source) return [];
  return find(field(statement, "name") ?? statement, isName).map((node) => {
    const whole = value && isMember(value) ? spelled(field(value, "property")) : "";
    const symbol = node.type === "identifier" ? whole : spelled(parts(node)[0] ?? node);
    return { name: spelled(parts(node).at(-1) ?? node), symbol, from: moduleAt(path, source.text) };
  });
}

function iterated(node: Syntax): Syntax | undefined {
  if (node.type === "for_in_statement") return field(node, "right");
  const method = isCall(node) ? field(node.children[0], "property")?.text : undefined;
  if (method === "each" || method === "for") return field(node, "arguments");
  return method === "forEach" ? node.children[0]?.children[0] : undefined;
}

function idle(node: Syntax): boolean {
  if (isCall(node) && node.parent?.type === "expression_statement")
    return /^(console|log|logger)\.(log|debug|info|warn|error|trace)$|^t\.(log|diagnostic)$|^this\.(timeout|slow)$/.test(
      callee(node),
    );
  if (node.parent?.type !== "arguments") return node.type === "string" && node.text === "use strict";
  const called = callee(node.parent.parent);
  const place = node.parent.children.indexOf(node);
  if (/^(expect\.assertions|t\.plan)$/.test(called)) return node.text !== "0";
  const message = /^(assert(\.ok)?|expect)$/.test(called) ? 1 : /^assert\.\w*[eE]qual$/.test(called) ? 2 : -1;
  return place === message;
}

export const javascript: Language = {
  grammar: (path) => (/\.[cm]?ts$/.test(path) ? "typescript" : "tsx"),
  role,
  marks,
  outerMark: () => undefined,
  hazard: (statement) =>
    role(statement) && marks(statement).some((mark) => /^(only|fit|fdescribe)\b/.test(mark))
      ? `only "${role(statement)?.name}" is run`
      : undefined,
  imports,
  iterated,
  idle,
  quits: /^((t|this|ctx|context|test)\.(todo|fixme|end)|(\w+\.)?skip|pending|done|process\.exit)$/,
};
