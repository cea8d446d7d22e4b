import type { Language, Role } from "../language.ts";
import { argumentsOf, callee, field, find, type Syntax, spelled } from "../syntax.ts";

const nameOf = (statement: Syntax): string =>
  /^(function|method)_declaration$/.test(statement.type) ? spelled(field(statement, "name")) : "";

function role(statement: Syntax): Role | undefined {
  const name = nameOf(statement);
  if (name === "TestMain" || name === "init") return { kind: "hook", name };
  return /^(Test|Fuzz|Example)(?![a-z])/.test(name) ? { kind: "test", name } : undefined;
}

/** A `TestMain` must run the tests, and not exit with a code of its own choosing. */
function hazard(statement: Syntax): string | undefined {
  if (nameOf(statement) !== "TestMain") return undefined;
  const runs =
    find(
      statement,
      (node) =>
        node.type === "identifier" && node.text === spelled(field(field(statement, "parameters")?.children[0], "name")),
    ).length > 1;
  const forced = find(statement, (node) => callee(node) === "os.Exit" && spelled(argumentsOf(node)[0]) === "0");
  return runs && forced.length === 0 ? undefined : "TestMain passes whatever the tests do";
}

function idle(node: Syntax): boolean {
  if (node.type === "field_declaration_list") return true;
  if (node.type === "argument_list") return /^[tb]\.(Error|Fatal|Skip)f?$/.test(callee(node.parent));
  if (node.type === "string") return node.parent?.type === "argument_list" && callee(node.parent.parent) === "t.Run";
  return /^(t\.(Logf?|Helper|Parallel)|log\.Print\w*)$/.test(callee(node));
}

export const go: Language = {
  grammar: () => "go",
  role,
  marks: () => [],
  outerMark: (statement) =>
    statement.type === "comment" && statement.text.startsWith("//go:") ? statement.text : undefined,
  hazard,
  imports: (statement) =>
    find(statement.type === "import_declaration" ? statement : undefined, (node) => node.type === "import_spec").map(
      (node) => {
        const from = spelled(field(node, "path"));
        return { name: field(node, "name")?.text ?? from.slice(from.lastIndexOf("/") + 1), symbol: "", from };
      },
    ),
  iterated: (node) => (node.type === "range_clause" ? field(node, "right") : undefined),
  idle,
  quits: /^((t|tb|b|f)\.Skip(f|Now)?|os\.Exit|runtime\.Goexit)$/,
};
