import { ancestors, field, nameOf, type Syntax, spelled } from "../../../languages/syntax.ts";
import type { InspectorFinding } from "../finding.ts";

/** A source file that the step has added lines to. */
export interface SourceFile {
  path: string;
  old: string;
  now: string;
  root: Syntax;
  /** Whether any of a node's lines is new. */
  isNew(node: Syntax): boolean;
  quote(node: Syntax): Pick<InspectorFinding, "file" | "line" | "new">;
}

export const isFunction = ({ kind }: Syntax): boolean => kind === "function";

export const classOf = (node: Syntax): Syntax | undefined => ancestors(node).find(({ kind }) => kind === "class");

export const parametersOf = (node: Syntax): Syntax | undefined => field(node, "parameters") ?? field(node, "parameter");

/** The name by which a function is called: its own, its variable's, or for a constructor its class's. */
export function callName(node: Syntax): string {
  const { parent } = node;
  if (parent?.type === "export_statement" && !field(node, "name")) return "default";
  const named = field(node, "name") ?? field(parent, "name") ?? field(parent, "key") ?? field(parent, "left");
  const name = spelled(named).replace(/.*\./s, "");
  return /^(constructor|__init__)$/.test(name) ? nameOf(classOf(node)) : name;
}
