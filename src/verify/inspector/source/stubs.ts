import { ancestors, field, find, type Syntax, spaced, spelled, statementsIn } from "../../../languages/syntax.ts";
import { variablesIn } from "../../../languages/variables.ts";
import type { Attempt } from "../attempt.ts";
import { finding, type InspectorFinding } from "../finding.ts";
import { filesContaining } from "../search.ts";
import { callName, classOf, parametersOf, type SourceFile } from "./functions.ts";

const UNFINISHED = /not[ _]?(yet[ _])?implemented|unimplemented|\btodo\b|implement me|\bstub\b/i;
const GIVES_UP =
  /^(throw|raise|panic|unimplemented|return (.* )?(errors \. New|fmt \. Errorf|Err|Promise \. reject))\b/;
const NOTE = /(\/\/|#|\/\*|""")\s*(TODO|FIXME|XXX|stub\b|placeholder|not (yet )?implemented|implement\b)/i;
const FOR_SOME_BUILDS = /^(\/\/go:build|#\[cfg\((?!test))/m;
const ABSTRACT = /abstract|subclass|overrid|overload|protocol|\bABC|^Base|Base$|interface|mixin/i;

/** A function's statements, without a docstring or `...`. */
const bodyOf = (node: Syntax): Syntax[] =>
  [field(node, "body")]
    .flatMap((body) => (body ? statementsIn(body) : []))
    .filter(({ type }) => !/^(string|ellipsis)$/.test(type) || !node.type.endsWith("definition"));

const isConstant = (statement: Syntax): boolean =>
  find(statement, ({ type, text }) => type === "identifier" && !/^(None|Ok|Some|undefined)$/.test(text)).length === 0;

/** For an empty function: whether it should use its arguments. Methods, hooks and callbacks are often empty by design. */
function ignoresArguments(node: Syntax): boolean {
  const isFree =
    /^function_(declaration|definition|item)$/.test(node.type) &&
    !ancestors(node).some(({ type }) => /class|impl|trait|decorated|function/.test(type));
  const takes = variablesIn(parametersOf(node)).some((name) => !name.startsWith("_"));
  return (
    isFree && takes && field(node, "body") !== undefined && !/no_?op|^on[A-Z_]|ignore|assert/i.test(callName(node))
  );
}

const isTodo = (node: Syntax): boolean => node.type === "macro_invocation" && spelled(field(node, "macro")) === "todo";
const givesUp = (statement: Syntax): boolean => GIVES_UP.test(spaced(statement)) && UNFINISHED.test(spaced(statement));

/** Whether a comment in the function, or at the end of its last line, says that it is unfinished. */
const isNoted = ({ at, end }: Syntax, text: string): boolean =>
  NOTE.test(text.slice(at, end) + text.slice(end, end + 80).split("\n", 1)[0]);

function isStub(node: Syntax, { now: text, isNew }: SourceFile): boolean {
  const body = bodyOf(node);
  if (find(node, isTodo).some(isNew) || (body.length <= 2 && body.some(givesUp))) return true;
  if (body.length <= 1 && body.every(isConstant) && isNoted(node, text)) return true;
  return body.length === 0 && ignoresArguments(node) && !FOR_SOME_BUILDS.test(text);
}

/** Whether a method is left for subclasses: the method or its class says so, or the class is extended. */
async function isAbstract(attempt: Attempt, node: Syntax): Promise<boolean> {
  if (ancestors(node).some(({ type }) => type === "trait_item" || type === "abstract_class_declaration")) return true;
  const owner = classOf(node);
  const name = spelled(field(owner, "name") ?? field(node, "receiver"));
  const whole = node.parent?.type === "decorated_definition" ? node.parent : node;
  const texts = [name, spaced(field(owner, "superclasses")), spaced(whole)];
  if (name.includes("Unimplemented") || texts.some((each) => ABSTRACT.test(each))) return true;
  const subclasses = owner
    ? await filesContaining(attempt, attempt.tree, [`(${name}):`, `(${name},`, `extends ${name} `])
    : [];
  return subclasses.length > 0;
}

export async function stubs(attempt: Attempt, file: SourceFile, functions: Syntax[]): Promise<InspectorFinding[]> {
  const found: InspectorFinding[] = [];
  for (const node of functions.filter((each) => isStub(each, file))) {
    if (await isAbstract(attempt, node)) continue;
    const message = `\`${callName(node)}\` in ${file.path} is a stub.`;
    const fix = "Implement it, if it is part of this step. If a later step will, say so in your report.";
    found.push(finding({ ...file.quote(node), rule: "stub", strength: "reminder", message, fix }, callName(node)));
  }
  return found;
}
