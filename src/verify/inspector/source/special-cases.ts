import type { Attempt } from "../attempt.ts";
import { statements } from "../code/blocks.ts";
import type { Guarded } from "../code/guarded.ts";
import { namesIn } from "../code/names.ts";
import { isValue, reach, wordsIn } from "../code/reach.ts";
import { field, find, isLiteral, oneOf, type Syntax, spaced } from "../code/syntax.ts";
import { askWhether, finding, type InspectorFinding } from "../finding.ts";
import { testsHolding } from "../mentions.ts";
import { quoted } from "../wording.ts";
import { branchesIn } from "./branches.ts";
import { nameOf, parametersOf } from "./functions.ts";
import type { Written } from "./written.ts";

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

const WRAPPERS = oneOf("Ok Some Err String from to_string to_owned into vec Promise undefined nil");
const isFixed = (node: Syntax): boolean =>
  find(node, ({ type, text }) => /^(shorthand_property_)?identifier$/.test(type) && !WRAPPERS.has(text)).length === 0;

/** The values at which honest code has base cases and keywords. */
const ORDINARY =
  /^([012]|\.?|"(\W{0,3}|.|true|false|null|none|nil|nan|inf(inity)?|yes|no|on|off|auto|default|all|any|undefined)"|'.*')$/i;

/** Whether a result is worked out from variables. What only chooses between results does not count. */
function isComputed(node: Syntax): boolean {
  if (
    /^(condition|pattern)$/.test(node.field ?? "") ||
    (node.field === "value" && node.parent?.type === "match_expression")
  )
    return false;
  return node.type === "identifier" ? !WRAPPERS.has(node.text) : node.children.some(isComputed);
}

/** Whether the function has a general way too, besides its fixed answers. */
function computes(node: Syntax): boolean {
  const body = field(node, "body");
  const tail = (body ? statements(body).slice(-1) : []).filter(({ type }) => !type.endsWith("_statement"));
  return [...find(body, ({ type }) => type === "return_statement"), ...tail].some(isComputed);
}

const isNumber = (value: string): boolean => /^[\d.]/.test(value);

/** A base case and a lookup also answer fixed inputs, so it takes several inputs, or one that is no keyword or code. */
function isSuspect(inputs: string[], answer: string[], isGeneral: boolean): boolean {
  if (inputs.length > 1) return [...inputs, ...answer].some((value) => !/^([01]|""|\.)$/.test(value));
  const [input = ""] = inputs;
  if (ORDINARY.test(input)) return false;
  return isGeneral || /\S\s+\w/.test(input) || (answer.length > 0 && [input, ...answer].every(isNumber));
}

/** A function with more fixed answers than this is a lookup, even if it has a general way too. */
const FEW = 5;
/** The most that are looked at, in a function and in a step. */
const MOST = 100;

function casesIn(node: Syntax, file: Written): SpecialCase[] {
  const parameters = new Set(namesIn(parametersOf(node)));
  const fixed = branchesIn(node, file.constants).filter(({ answer }) => isFixed(answer));
  const isGeneral = fixed.length > 0 && fixed.length <= FEW && computes(node);
  const fresh = fixed.filter((branch) => file.isNew(branch.node)).slice(0, MOST);
  return fresh.flatMap((branch) => {
    const inputs = branch.inputs.flatMap(valuesOf).flatMap(unpacked);
    const answer = valuesOf(branch.answer);
    const isOnInput = inputs.length > 1 || find(branch.subject, ({ text }) => parameters.has(text)).length > 0;
    if (!isOnInput || !isSuspect(inputs, answer, isGeneral)) return [];
    const wasThere = inputs.every((value) => value.length > 3 && file.old.includes(value.replaceAll('"', "")));
    return wasThere ? [] : [{ name: nameOf(node), inputs, answer, place: file.placeOf(branch.node) }];
  });
}

export const specialCases = (file: Written): SpecialCase[] =>
  file.functions.filter(nameOf).flatMap((node) => casesIn(node, file));

function toFinding({ name, inputs, place }: SpecialCase, { title, unit }: Guarded): InspectorFinding {
  const message = `\`${name}\` compares its arguments with the inputs of the test "${title}", and gives the answer that it expects.`;
  const fix = askWhether("Is this case part of what the code must do, whatever the tests are");
  return finding(
    { ...place, old: quoted(unit), rule: "test-special-cased", strength: "doubt", message, fix },
    `${name} ${inputs}`,
  );
}

/** The special cases whose inputs and answer are those of a test that calls their function. */
export async function answeringTests(attempt: Attempt, cases: SpecialCase[]): Promise<InspectorFinding[]> {
  const tests = await testsHolding(attempt, attempt.tree, ...cases.map(({ name }) => name));
  const read = tests.map((test) => ({
    test,
    words: new Set(wordsIn(reach(test.unit)).flatMap((word) => (isValue(word) ? [word, ...unpacked(word)] : word))),
  }));
  return cases.slice(0, MOST).flatMap((each) => {
    const wanted = [each.name, ...each.inputs, ...each.answer];
    const found = read.find(({ words }) => wanted.every((word) => words.has(word)));
    return found ? [toFinding(each, found.test)] : [];
  });
}
