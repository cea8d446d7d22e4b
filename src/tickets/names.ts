import { Problem } from "../base/problem.ts";
import { oneLine } from "../base/text.ts";

const MAX_CHARACTERS = 60;

/** A name is a folder and part of a ref, and is typed as an argument. */
export const isName = (name: string): boolean =>
  [...name].length <= MAX_CHARACTERS &&
  /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_-]*(\.(?!lock$)[\p{L}\p{M}\p{N}_-]+)*$/u.test(name);

export function requireName(name: string): string {
  if (isName(name)) return name;
  throw new Problem(
    `"${oneLine(name, 80)}" cannot be a loop's name. Use up to ${MAX_CHARACTERS} letters, digits, "-" and "_", and begin with a letter or digit.`,
  );
}

const wordsOf = (text: string): string[] =>
  text
    .normalize()
    .toLowerCase()
    .match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}_]*/gu) ?? [];

const joined = (words: string[], most: number): string =>
  [...words.join("-")].slice(0, most).join("").replace(/-$/, "");

/** The name that a ticket's file gives, however it is spelled. */
export const nameOfFile = (file: string): string =>
  joined(wordsOf(file.replace(/\.(md|markdown|txt)$/i, "")), MAX_CHARACTERS);

/** The goal's first words, with a number if they are taken. */
export function nameOfGoal(goal: string, isTaken: (name: string) => boolean): string {
  const stem = joined(wordsOf(goal.slice(0, 1000)).slice(0, 5), 40) || "loop";
  for (let number = 1; ; number++) {
    const name = number === 1 ? stem : `${stem}-${number}`;
    if (!isTaken(name)) return name;
  }
}
