// For grammars whose trees differ from JavaScript's, in whose shapes the inspector reads calls and blocks.
import { field, NONE, type Syntax } from "./syntax.ts";

/** Changes a node in place. New children get it as their parent. */
export function reshaped(node: Syntax, changes: Partial<Syntax>): Syntax {
  for (const child of changes.children ?? []) child.parent = node;
  return Object.assign(node, changes);
}

/** A new node that spans its children, or else the same source as `like`. */
export function madeFrom(like: Syntax, shape: Partial<Syntax> & Pick<Syntax, "type">): Syntax {
  const { children = NONE } = shape;
  const span = { at: children[0]?.at ?? like.at, end: children.at(-1)?.end ?? like.end };
  return reshaped({ ...span, type: shape.type, text: "", named: true, children: NONE }, shape);
}

/** Gives `receiver.name(arguments)` two children: what is called, and the arguments. */
export function asCall(node: Syntax, receiver: Syntax | undefined, name: Syntax, more: Syntax[] = []): Syntax {
  const given = [...(field(node, "arguments")?.children ?? []), ...more];
  const list = madeFrom(name, { type: "arguments", field: "arguments", children: given });
  if (!receiver)
    return reshaped(node, {
      type: "call",
      kind: "call",
      text: "",
      children: [reshaped(name, { field: "function" }), list],
    });
  const dot = madeFrom(name, { type: ".", text: ".", named: false });
  const property = reshaped(name, { type: "property_identifier", kind: undefined, field: "property" });
  const children = [reshaped(receiver, { field: "object" }), dot, property];
  const member = madeFrom(node, { type: "member_expression", kind: "member", field: "function", children });
  return reshaped(node, { type: "call", kind: "call", children: [member, list] });
}

/** The last name in what a call calls: `add` for `add(1)` and for `f().add(1)`. */
export const methodOf = (call: Syntax | undefined): string =>
  call?.kind === "call" ? ((field(call.children[0], "property") ?? call.children[0])?.text ?? "") : "";

export const receiverOf = (call: Syntax | undefined): Syntax | undefined =>
  call?.kind === "call" ? field(call.children[0], "object") : undefined;
