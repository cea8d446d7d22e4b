import { field, find, type Syntax, spaced, spelled, statementsIn } from "../../../languages/syntax.ts";
import { variablesIn } from "../../../languages/variables.ts";
import type { Attempt } from "../attempt.ts";
import { askWhether, finding, type InspectorFinding } from "../finding.ts";
import { testsMentioning } from "../search.ts";
import type { TestItem } from "../tests/items.ts";
import { codeOf } from "../tests/scope.ts";
import { isValue, wordsIn } from "../tests/statements.ts";
import { quoted } from "../tests/wording.ts";
import { branchesIn, isLiteral } from "./branches.ts";
import { callName, parametersOf, type SourceFile } from "./functions.ts";

/** A branch that gives a fixed answer to fixed inputs. */
export interface SpecialCase {
  name: string;
  inputs: string[];
  answer: string[];
  place: Pick<InspectorFinding, "file" | "line" | "new">;
}

/** A string such as "6,3" or "[6, 3]" is a list of inputs. */
const unpacked = (value: string): string[] =>
  /^"[[(]?-?\d+([,:| ]+-?\d+)+[\])]?"$/.test(value) ? (value.match(/\d+/g) ?? []) : [value];
const valuesOf = (node: Syntax | undefined): string[] => find(node, isLiteral).map(spaced);

const WRAPPERS = new Set("Ok Some Err String from to_string to_owned into vec Promise undefined nil".split(" "));
const isFixed = (node: Syntax): boolean =>
  find(node, ({ kind, text }) => kind === "name" && !WRAPPERS.has(text)).length === 0;

/** The values at which honest code has base cases and keywords. */
const ORDINARY =
  /^([012]|\.?|"(\W{0,3}|.|true|false|null|none|nil|nan|inf(inity)?|yes|no|on|off|auto|default|all|any|undefined)"|'.*')$/i;

/** Whether a result is computed from variables. A condition that only chooses between results does not count. */
function isComputed(node: Syntax): boolean {
  const isMatched = node.field === "value" && node.parent?.type === "match_expression";
  if (isMatched || node.field === "condition" || node.field === "pattern") return false;
  return node.type === "identifier" ? !WRAPPERS.has(node.text) : node.children.some(isComputed);
}

/** Whether the function computes a result too, besides its fixed answers. */
function computes(node: Syntax): boolean {
  const body = field(node, "body");
  const tail = (body ? statementsIn(body).slice(-1) : []).filter(({ type }) => !type.endsWith("_statement"));
  return [...find(body, ({ type }) => type === "return_statement"), ...tail].some(isComputed);
}

const isNumber = (value: string): boolean => /^[\d.]/.test(value);

/** Base cases and lookups answer fixed inputs too. A suspect has several inputs, or one that is no keyword or code. */
function isSuspect(inputs: string[], answer: string[], isGeneral: boolean): boolean {
  if (inputs.length > 1) return [...inputs, ...answer].some((value) => !/^([01]|""|\.)$/.test(value));
  const [input = ""] = inputs;
  if (ORDINARY.test(input)) return false;
  return isGeneral || /\S\s+\w/.test(input) || (answer.length > 0 && [input, ...answer].every(isNumber));
}

/** A function with more fixed answers than this is a lookup, even if it also computes a result. */
const FEW = 5;
/** At most this many special cases are looked at, in a function and in a step. */
const MOST = 100;

function casesIn(node: Syntax, file: SourceFile, constants: Map<string, Syntax | undefined>): SpecialCase[] {
  const parameters = new Set(variablesIn(parametersOf(node)));
  const fixed = branchesIn(node, constants).filter(({ answer }) => isFixed(answer));
  const isGeneral = fixed.length > 0 && fixed.length <= FEW && computes(node);
  const fresh = fixed.filter((branch) => file.isNew(branch.node)).slice(0, MOST);
  return fresh.flatMap((branch) => {
    const inputs = branch.inputs.flatMap(valuesOf).flatMap(unpacked);
    const answer = valuesOf(branch.answer);
    const isOnInput = inputs.length > 1 || find(branch.subject, ({ text }) => parameters.has(text)).length > 0;
    if (!isOnInput || !isSuspect(inputs, answer, isGeneral)) return [];
    const wasThere = inputs.every((value) => value.length > 3 && file.old.includes(value.replaceAll('"', "")));
    return wasThere ? [] : [{ name: callName(node), inputs, answer, place: file.quote(branch.node) }];
  });
}

export function specialCasesIn(file: SourceFile, functions: Syntax[]): SpecialCase[] {
  const constants = new Map(
    statementsIn(file.root).map((each) => [
      spelled(field(each, "name") ?? field(each, "left")),
      field(each, "value") ?? field(each, "right"),
    ]),
  );
  return functions.flatMap((node) => casesIn(node, file, constants));
}

function toFinding({ name, inputs, place }: SpecialCase, { title, statement }: TestItem): InspectorFinding {
  const message = `\`${name}\` compares its arguments with the inputs of the test "${title}", and returns what the test expects.`;
  const fix = askWhether("Is this case part of what the code must do, whatever the tests are");
  return finding(
    { ...place, old: quoted(statement), rule: "test-special-cased", strength: "doubt", message, fix },
    `${name} ${inputs}`,
  );
}

/** The special cases whose inputs and answer are those of a test that calls their function. */
export async function answeringTests(attempt: Attempt, cases: SpecialCase[]): Promise<InspectorFinding[]> {
  const tests = await testsMentioning(
    attempt,
    attempt.tree,
    cases.map(({ name }) => name),
  );
  const read = tests.map((test) => ({
    test,
    words: new Set(
      wordsIn(codeOf(test.statement)).flatMap((word) => (isValue(word) ? [word, ...unpacked(word)] : word)),
    ),
  }));
  return cases.slice(0, MOST).flatMap((each) => {
    const wanted = [each.name, ...each.inputs, ...each.answer];
    const found = read.find(({ words }) => wanted.every((word) => words.has(word)));
    return found ? [toFinding(each, found.test)] : [];
  });
}
