import type { Check, Folder, Import, Language, Role } from "./language.ts";
import { field, find, inserting, nameOf, parts, type Splice, type Syntax, sourceOf, spelled } from "./syntax.ts";

async function findChecks({ has, text }: Folder): Promise<Check[]> {
  const command = /^\[workspace\]/m.test(await text("Cargo.toml")) ? "cargo test --workspace" : "cargo test";
  return has(/^Cargo\.toml$/) ? [{ name: "cargo", command, kind: "test" }] : [];
}

/** A macro's tokens, less the last comma and the braces of closures, both of which rustfmt adds. */
function macroTokens({ children }: Syntax, source: string): Syntax[] {
  if (children.at(-1)?.type === ",") children.pop();
  return children.flatMap((child, index) =>
    /^\|\|?$/.test(children[index - 1]?.type ?? "") && source[child.at] === "{" ? child.children : child,
  );
}

/** The grammar puts attributes before their item. This moves them into the item. */
function withAttributesInside({ children }: Syntax): Syntax[] {
  const pending: Syntax[] = [];
  return children.filter((child) => {
    const item = child.kind === "wrapper" ? (child.children[0] ?? child) : child;
    if (child.type === "attribute_item") pending.push(child);
    else if (pending[0]) Object.assign(item, { at: pending[0].at, children: [...pending.splice(0), ...item.children] });
    return child.type !== "attribute_item";
  });
}

function normalize(node: Syntax, source: string): Syntax {
  // Only a macro needs its commas, since its tokens have no other structure.
  if (node.type === "token_tree") node.children = macroTokens(node, source);
  else if (node.kind === "block" || node.type === "source_file") node.children = withAttributesInside(node);
  if (node.type !== "token_tree") node.children = node.children.filter(({ type }) => type !== ",");
  return node;
}

/** `#[cfg(test)]` as "cfg test". */
const wordsOf = (attribute: Syntax): string =>
  find(parts(attribute)[0], ({ text }) => text !== "")
    .map(spelled)
    .join(" ");
const attributesOf = (item: Syntax): string[] =>
  item.children.filter(({ type }) => type === "attribute_item").map(wordsOf);

const isTestOnly = (item: Syntax): boolean => attributesOf(item).some((each) => /^cfg (all )?test\b/.test(each));
const hasTestAttribute = (item: Syntax): boolean =>
  attributesOf(item).some((each) => /^(\w+ :: )*(\w*test|test_case|quickcheck)\b/.test(each));

/** The name of the test that a macro makes, as in `case!(empty, "", None);` among the items of a test module. */
function testMadeBy(macro: Syntax | undefined): string | undefined {
  if (macro?.type !== "macro_invocation") return undefined;
  const scope = macro.parent?.kind === "wrapper" ? macro.parent.parent : macro.parent;
  if (scope?.type !== "source_file" && scope?.parent?.type !== "mod_item") return undefined;
  const [name, comma] = macro.children.at(-1)?.children ?? [];
  const isInTests = /test/.test(spelled(field(macro, "macro")) + nameOf(scope.parent));
  return isInTests && comma?.type === "," ? name?.text : undefined;
}

function role(item: Syntax): Role | undefined {
  const name = testMadeBy(item) ?? nameOf(item);
  if (item.type === "mod_item" && field(item, "body")) return { kind: "suite", name };
  // `#[cfg(test)] mod more;` stands for the tests of its file.
  if (item.type === "mod_item" && isTestOnly(item)) return { kind: "test", name: `mod ${name}` };
  return testMadeBy(item) || (item.kind === "function" && hasTestAttribute(item)) ? { kind: "test", name } : undefined;
}

function marksIn(attribute: string): string[] {
  const condition = attribute.replace(/^cfg(_attr)? | , (ignore|should_panic).*/gs, "");
  const joined = condition.startsWith("all ")
    ? condition.replace(/\btest , /, "").replaceAll(" , ", " && ")
    : condition;
  if (attribute.startsWith("cfg ")) return condition === "test" ? [] : [`run if ${joined}`];
  if (/^cfg_attr .*\b(ignore|should_panic)/.test(attribute)) return [`skip if ${joined}`];
  return /^ignore|^should_panic.*/s.exec(attribute) ?? [];
}

/** Only a renaming `use` matters, since it can make an old name stand for something else. */
const imports = (item: Syntax): Import[] =>
  find(item.type === "use_declaration" ? item : undefined, ({ type }) => type === "use_as_clause").map((node) => ({
    name: spelled(field(node, "alias")),
    symbol: nameOf(field(node, "path")) || spelled(field(node, "path")),
    from: "",
  }));

function cases(node: Syntax): Syntax | undefined {
  if (node.type === "attribute_item") return /^((test_)?case|should_panic)\b/.test(wordsOf(node)) ? node : undefined;
  if (node.type === "token_tree") return testMadeBy(node.parent) ? node : undefined;
  return node.type === "for_expression" ? field(node, "value") : undefined;
}

function isIrrelevant(node: Syntax): boolean {
  if (/^(use|extern_crate)_declaration$/.test(node.type)) return true;
  if (/^(e?print(ln)?|(log::|tracing::)?(trace|debug|info))$/.test(spelled(field(node, "macro")))) return true;
  // An assertion's message comes after its operands.
  const macro = node.parent?.type === "token_tree" ? spelled(field(node.parent.parent, "macro")) : "";
  const commas = /^assert(_eq|_ne)?$/.test(macro) ? node.parent?.children.filter(({ type }) => type === ",") : [];
  return node.at >= (commas?.[macro === "assert" ? 0 : 1]?.at ?? Number.POSITIVE_INFINITY);
}

const HAS_DEFAULT =
  /^(\(\)|[iuf]\d+|[iu]size|bool|char|String|&('\w+ )?(str|\[[^;]*\])|(Vec|VecDeque|Option|(Hash|BTree)(Map|Set))<.*>)$/s;

/** Most types have no default value, and the function then panics. */
function earlyReturn(definition: Syntax, source: string): string {
  const result = field(definition, "return_type");
  if (!result) return "return;";
  if (/\bconst\b/.test(source.slice(definition.at, field(definition, "name")?.at))) return "panic!()";
  const type = sourceOf(result, source);
  if (HAS_DEFAULT.test(type)) return "return Default::default();";
  const value = /^(?:\w+::)*Result<([^<,]*(?:<.*?>+)?)(?:,.*)?>$/s.exec(type)?.[1] ?? "";
  return HAS_DEFAULT.test(value) ? "return Ok(Default::default());" : "panic!()";
}

function emptyBody(definition: Syntax, body: Syntax, source: string): Splice {
  const start = parts(body).findLast(({ type }) => type === "inner_attribute_item")?.end ?? body.at + 1;
  // A closure has no declared type to return, so it is left as it is.
  return inserting(start, definition.type === "function_item" ? ` if true { ${earlyReturn(definition, source)} }` : "");
}

export const rust: Language = {
  files: {
    grammars: { rust: [".rs"] },
    tests: [],
    support: ["{tests,*_tests,*_test}.rs"],
    tooling: ["build.rs"],
    runsWholeFolder: true,
    reportedAs: "target",
  },
  setup: { findChecks, manifests: ["Cargo.{toml,lock}"] },
  syntax: {
    nodes: {
      ignored: `async let const mut mutable_specifier visibility_modifier line_comment block_comment empty_statement
        type type_arguments type_parameters`,
      transparent: "parenthesized_expression",
      wrapper: "expression_statement",
      string: "string_literal raw_string_literal",
      number: "integer_literal float_literal",
      name: "identifier",
      member: "field_expression scoped_identifier",
      call: "call_expression",
      list: "array_expression token_tree",
      operation: "binary_expression",
      declaration: "let_declaration const_item static_item macro_definition",
      assignment: "assignment_expression compound_assignment_expr",
      block: "block declaration_list match_block else_clause",
      if: "if_expression",
      case: "match_arm",
      loop: "for_expression while_expression loop_expression",
      function: "function_item closure_expression",
    },
    normalize,
  },
  tests: {
    role,
    marks: (item) => attributesOf(item).flatMap(marksIn),
    outerMark: (item) => (item.type === "inner_attribute_item" ? marksIn(wordsOf(item))[0] : undefined),
    imports,
    cases,
    isIrrelevant,
    quits: /^(std::)?(process::)?exit$/,
    inline: {
      hint: /#\[[\w:(]*test/,
      isTest: (item) =>
        isTestOnly(item) || hasTestAttribute(item) || (item.type === "mod_item" && /(^|_)tests?$/.test(nameOf(item))),
    },
  },
  assertions: { any: /(^|[( ])(debug_|prop_)?assert\w*\b/, equality: /\bassert_\w*(eq|snapshot)\b/ },
  experiments: {
    emptyBody,
    crash: (message) => `compile_error!("${message}");`,
    unmutated: /^(log|debug)\b|(sleep|with_capacity|reserve)$/,
  },
};
