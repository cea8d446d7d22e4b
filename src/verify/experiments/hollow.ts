// Takes the behaviour out of a changed file, and keeps its names, so that its new tests still load.
import { languageOf } from "../../languages/index.ts";
import type { Language } from "../../languages/language.ts";
import { parseSource } from "../../languages/parse.ts";
import { field, parts, replacing, type Syntax, sourceOf, spelled, spliced } from "../../languages/syntax.ts";

export interface Hollow {
  /** New functions do nothing. Changed functions and constants are as they were. */
  restored: string;
  /** New and changed functions do nothing. */
  emptied: string;
  hasNewFunction: boolean;
}

function labelOf(node: Syntax): string {
  const fields = node.type === "impl_item" ? ["trait", "type"] : ["name", "key", "property", "left"];
  const names = [field(parts(field(node, "receiver"))[0], "type"), ...fields.map((name) => field(node, name))];
  return names.map((name) => (name ? `/${spelled(name)}` : "")).join("");
}

/** The functions and constants outside any function, each labelled with its name and the names around it. */
function definitionsIn(node: Syntax, outer: string, language: Language): [label: string, node: Syntax][] {
  if (language.tests.inline?.isTest(node)) return [];
  const label = outer + labelOf(node);
  if (node.kind === "function" && field(node, "body")) return [[label, node]];
  const inner = parts(node).flatMap((child) => definitionsIn(child, label, language));
  const isConstant = inner.length === 0 && (node.kind === "declaration" || node.type === "assignment");
  return isConstant ? [[`${label}=`, node]] : inner;
}

/** Definitions with the same label are numbered. */
async function definitionsOf(path: string, source: string, language: Language): Promise<Map<string, Syntax>> {
  const root = await parseSource(path, source);
  const counts = new Map<string, number>();
  const numbered = (label: string): string => `${label}#${counts.set(label, (counts.get(label) ?? 0) + 1).get(label)}`;
  return new Map((root ? definitionsIn(root, "", language) : []).map(([label, node]) => [numbered(label), node]));
}

export async function hollowed(path: string, before: string, after: string): Promise<Hollow> {
  const language = languageOf(path);
  if (!language) return { restored: before, emptied: before, hasNewFunction: false };
  const { emptyBody, keepBuilding = (source: string) => source } = language.experiments;
  const old = await definitionsOf(path, before, language);
  const changed = [...(await definitionsOf(path, after, language))].flatMap(([label, node]) => {
    const oldNode = old.get(label);
    const was = oldNode && sourceOf(oldNode, before);
    const body = node.kind === "function" && field(node, "body");
    return was === sourceOf(node, after)
      ? []
      : { node, was, emptying: body ? [emptyBody(node, body, after, path)] : [] };
  });
  const restoring = changed.flatMap(({ node, was, emptying }) => (was ? replacing(node, was) : emptying));
  const emptyings = changed.flatMap(({ emptying }) => emptying);
  return {
    restored: keepBuilding(spliced(after, restoring), path),
    emptied: keepBuilding(spliced(after, emptyings), path),
    hasNewFunction: changed.some(({ was, emptying }) => !was && emptying.length > 0),
  };
}
