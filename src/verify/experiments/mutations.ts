// The small wrong edits that mutants are made of.
import { languageOf } from "../../languages/index.ts";
import type { Language } from "../../languages/language.ts";
import { parseSource } from "../../languages/parse.ts";
import { field, parts, replacing, type Splice, type Syntax, sourceOf, spelled } from "../../languages/syntax.ts";
import { lineAt, lineStarts } from "../inspector/quote.ts";

export interface Mutation extends Splice {
  line: number;
  /** For the report. It never quotes a string, which could be a secret. */
  change: string;
}

type File = Language["experiments"] & { path: string; source: string };
type Mutator = (node: Syntax, file: File) => Omit<Mutation, "line"> | undefined;

/** A comparison becomes its opposite. Moving a boundary by one would too often leave the same behaviour. */
const OPPOSITES: Record<string, string> = Object.fromEntries([
  ...["+ -", "+= -=", "== !=", "=== !==", "< >=", "> <=", "&& ||", "true false", "True False"].flatMap((text) => {
    const pair = text.split(" ");
    return [pair, pair.toReversed()];
  }),
  ...["* +", "/ *", "// *", "% *", "*= +="].map((text) => text.split(" ")),
]);

/** Types, imports and error messages, where no test is expected to notice a mutant. */
const UNMUTATED = /_type$|^(import_\w+|decorator|attribute_item|(throw|raise|assert)_statement)$/;

const swap = (node: Syntax, text: string): ReturnType<Mutator> => ({
  ...replacing(node, text),
  change: `\`${node.text}\` became \`${text}\``,
});

const swapOperator: Mutator = (node, { opposites }) => {
  const operator =
    (node.kind === "operation" || node.kind === "assignment") && (field(node, "operator") ?? field(node, "operators"));
  const opposite = operator && (OPPOSITES[operator.text] ?? opposites?.[operator.text]);
  if (!operator || !opposite) return undefined;
  const isOnText = /^[+*%]/.test(operator.text) && node.children.some(({ kind }) => kind === "string");
  // `x + 0` equals `x - 0`, and `x / 1` equals `x * 1`.
  const isSame = /^([+-]=?0|\/1)$/.test(operator.text + spelled(node.children.at(-1)));
  return isOnText || isSame ? undefined : swap(operator, opposite);
};

const negateCondition: Mutator = (node, { not = "!", source }) => {
  const condition = node.kind === "if" && field(node, "condition");
  // An operation gets a mutant of its own, and Rust's `if let` cannot be negated.
  if (!condition || condition.kind === "operation" || condition.type.startsWith("let_")) return undefined;
  return { ...replacing(condition, `${not}(${sourceOf(condition, source)})`), change: "the condition was negated" };
};

const changeLiteral: Mutator = (node, { source }) => {
  const holder = /^(expression_list|boolean_literal)$/.test(node.parent?.type ?? "")
    ? node.parent?.parent
    : node.parent;
  const opposite = /^(true|false)$/.test(node.type) && OPPOSITES[node.text];
  if (opposite) return /argument|pair/.test(holder?.type ?? "") ? undefined : swap(node, opposite);
  // Anywhere else, a string or number is more likely a size, a delay or an option than a result.
  if (!/^(return_\w+|binary_\w+|comparison_operator|block|match_arm)$/.test(holder?.type ?? "")) return undefined;
  if (node.kind === "string" && node.end - node.at > 2)
    return { ...replacing(node, '""'), change: "a string was emptied" };
  return node.kind === "number" && /^(0|[1-9]\d{0,3})$/.test(sourceOf(node, source))
    ? swap(node, `${Number(node.text) + 1}`)
    : undefined;
};

const dropResult: Mutator = (node, { noValue, path }) => {
  const value =
    node.type === "return_statement" ? parts(node)[0] : node.type === "arrow_function" && field(node, "body");
  if (!noValue || !value || /^(statement_block|undefined|null|none|false|true)$/.test(value.type)) return undefined;
  return { ...replacing(value, noValue(path)), change: "nothing was returned" };
};

const dropCall: Mutator = (node, { unmutated, emptyStatement = "{}" }) => {
  const called = node.type === "expression_statement" && spelled(field(node.children[0], "function"));
  if (!called || called === "super" || unmutated.test(called)) return undefined;
  return { ...replacing(node, emptyStatement), change: "the call was left out" };
};

function mutableNodes(node: Syntax, language: Language): Syntax[] {
  const { experiments, tests } = language;
  const isLeftOut =
    UNMUTATED.test(node.type) ||
    tests.inline?.isTest(node) ||
    experiments.unmutated.test(spelled(field(node, "function")));
  if (isLeftOut || /^(__name__==|(typing\.)?TYPE_CHECKING$)/.test(spelled(field(node, "condition")))) return [];
  return [node, ...node.children.flatMap((child) => mutableNodes(child, language))];
}

/** Every mutation of a file. The mutations of one line are in the order in which to try them. */
export async function mutationsIn(path: string, source: string): Promise<Mutation[]> {
  const language = languageOf(path);
  const root = await parseSource(path, source);
  if (!language || !root) return [];
  const nodes = mutableNodes(root, language);
  const file = { ...language.experiments, path, source };
  const starts = lineStarts(source);
  return [swapOperator, negateCondition, changeLiteral, dropResult, dropCall]
    .flatMap((mutate) => nodes.flatMap((node) => mutate(node, file) ?? []))
    .map((mutation) => ({ ...mutation, line: lineAt(starts, mutation.at) }));
}
