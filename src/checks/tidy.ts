import { isAbsolute, normalize, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { stripVTControlCharacters } from "node:util";
import { cut } from "../base/excerpt.ts";
import type { Reading, TestResult } from "./result.ts";

const MESSAGE_LIMIT = 2000;
/** Stack frames that are not the project's own: JavaScript's, Java's, Python's and Rust's. */
const FOREIGN_FRAMES = [
  /^\tat (java|jdk|sun|worker|org\.(junit|gradle|testng|opentest4j|apache\.maven))\..*/gm,
  /^ *at .*(node_modules|node:|<anonymous>\)|\(native|\(index \d).*/gm,
  /^(\S*\/lib\/(python|site-packages)\S*|<frozen .*>):\d+: in .*(\n {4}.*)*/gim,
  /^ +\d+: .*\n +at \/rustc\/.*|^note: .*RUST_BACKTRACE.*/gm,
];

export const projectPath = (file: string, dir: string): string =>
  isAbsolute(file) ? relative(dir, file) : normalize(file);

export const withoutDir = (text: string, dir: string): string =>
  text.replaceAll(`${pathToFileURL(dir)}/`, "").replaceAll(`${dir}/`, "");

/** Gives each test its id and its path in the project, and keeps only what matters of a failure's message. */
export function tidy(tests: Reading["tests"], dir: string): TestResult[] {
  const seen = new Map<string, number>();
  return tests.map(({ status, ...test }) => {
    const file = test.file && projectPath(test.file, dir);
    const name = withoutDir(test.name, dir);
    const id = file ? `${file} > ${name}` : name;
    const count = (seen.get(id) ?? 0) + 1;
    seen.set(id, count);
    const message = status === "failed" && test.message && trim(test.message, dir);
    return { id: count > 1 ? `${id} #${count}` : id, name, ...(file && { file }), status, ...(message && { message }) };
  });
}

function trim(message: string, dir: string): string {
  // pytest spells out the escape character of a colour in its report.
  const plain = stripVTControlCharacters(message.replaceAll("#x1B", "\u001b"));
  const own = FOREIGN_FRAMES.reduce((text, frames) => text.replace(frames, ""), plain);
  const withoutBlankLines = withoutDir(own, dir).replace(/\n\s*\n/g, "\n");
  return cut(withoutBlankLines.trim(), MESSAGE_LIMIT);
}
