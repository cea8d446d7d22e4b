import matter from "gray-matter";
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from "yaml";
import { Problem } from "../base/problem.ts";
import type { Locate, Path } from "../base/schema.ts";

export interface Frontmatter {
  data: unknown;
  body: string;
  at: Locate;
  /** The parsed YAML. It keeps details that `data` has lost, such as the spelling of `1.10`. */
  document: Document;
}

/** The time to parse a YAML map grows with the square of its number of keys. */
const MAX_FRONTMATTER = 50_000;

/** Matches a heading that comes before the frontmatter. The heading is moved to the body. */
const TITLE_ABOVE =
  /^\s*(#{1,6} .*)\n\s*(?=---[ \t]*\n(?:#.*\n|\n)*[a-z_]+:(?: .*)?\n(?:(?:[\w-]+:|[\s#-]).*\n|\n){0,500}?---)/;

/** The offset of the path's key, or of its nearest ancestor that exists. */
function offsetOf(node: unknown, [step, ...rest]: Path, fallback: number): number {
  if (step === undefined) return fallback;
  if (isSeq(node)) {
    const item = node.items[Number(step)];
    return isNode(item) ? offsetOf(item, rest, item.range?.[0] ?? fallback) : offsetOf(node.items[0], [], fallback);
  }
  if (!isMap(node)) return fallback;
  // A schema may have wrapped a lone item in a list.
  if (typeof step === "number") return offsetOf(node, rest, fallback);
  const pair = node.items.find(
    ({ key }) => isScalar(key) && String(key.value).toLowerCase() === String(step).toLowerCase(),
  );
  return isScalar(pair?.key) ? offsetOf(pair.value, rest, pair.key.range?.[0] ?? fallback) : fallback;
}

/** Parses YAML that begins on line `firstLine` of the file. */
export function readYaml(file: string, yaml: string, firstLine = 1): Omit<Frontmatter, "body"> {
  const lines = new LineCounter();
  const line = (offset: number): string => `${file}:${firstLine + Math.max(0, lines.linePos(offset).line - 1)}`;
  const document = parseDocument(yaml, { lineCounter: lines, prettyErrors: false });
  const error = document.errors[0] ?? document.warnings[0];
  if (error?.code === "RESOURCE_EXHAUSTION") throw new Problem(`${line(error.pos[0])}: the YAML is nested too deep.`);
  if (error) throw new Problem(`${line(error.pos[0])}: not valid YAML: ${error.message}`);
  visit(document, {
    Alias(_, alias): never {
      throw new Problem(
        `${line(alias.range?.[0] ?? 0)}: YAML aliases (*${alias.source}) are refused. Write the value out.`,
      );
    },
  });
  return { data: document.toJS() ?? {}, document, at: (path) => line(offsetOf(document.contents, path, 0)) };
}

/** Splits a markdown file, as `readText` gives it, into data and body. The frontmatter is only ever YAML. */
export function readFrontmatter(file: string, text: string): Frontmatter {
  const [above = "", title = ""] = TITLE_ABOVE.exec(text) ?? [];
  const source = text.slice(above.length).replace(/^\s*(?:<!--(?:(?!-->).)*-->\s*)*(?=---)/s, "");
  const firstLine = text.slice(0, text.length - source.length).split("\n").length;
  const language = /^---(?!-)([^#\n]*)/.exec(source)?.[1]?.trim();
  if (language && !/^ya?ml$/i.test(language))
    throw new Problem(`${file}:${firstLine}: frontmatter is YAML and never runs as code. Open it with a bare "---".`);
  if (language !== undefined && !source.includes("\n---"))
    throw new Problem(`${file}:${firstLine}: the frontmatter is never closed. End it with a line of "---".`);

  let block = "";
  const yaml = (found: string): object => {
    block = found;
    return {};
  };
  const { content } = matter(source.replace(/^---(?!-).*/, "---"), { engines: { yaml } });
  if (block.length > MAX_FRONTMATTER)
    throw new Problem(
      `${file}:${firstLine}: frontmatter may have ${MAX_FRONTMATTER} characters at most. Move text to the body.`,
    );
  const spaced = block.replace(/^[ \u00a0]+|(?<=^[^"'\n]*?[-:,])\u00a0/gm, (found) => " ".repeat(found.length));
  return { ...readYaml(file, spaced, firstLine), body: title ? `${title}\n${content}` : content };
}
