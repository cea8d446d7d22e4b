/** Puts text on one line, so that it cannot imitate another step or a line that LoopCraft wrote. */
export const oneLine = (text: string, most = 200): string => {
  const line = text.replace(/[\s\p{Cc}]+/gu, " ").trim();
  return line.length > most ? `${line.slice(0, most)}…` : line;
};

/** Puts the whole of a text on one line. */
export const wholeLine = (text: string): string => oneLine(text, Number.POSITIVE_INFINITY);

/** These characters change the order in which the text around them is drawn. */
const DIRECTION_CONTROLS = /[\u202a-\u202e\u2066-\u2069]/g;

/** Replaces each of these characters with its code, such as `<U+202E>`. */
export const revealed = (text: string, characters: RegExp = DIRECTION_CONTROLS): string =>
  text.replace(characters, (each) => `<U+${each.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}>`);

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** Lists the first few names, and says how many more there are. Give `count` if `names` is only a part of them. */
export function some(names: string[], most = 8, count: number = names.length): string {
  const shown = names.slice(0, most);
  return shown.join(", ") + (count > shown.length ? ` and ${count - shown.length} more` : "");
}

export const dollars = (amount: number): string => `$${amount.toFixed(amount > 0 && amount < 0.1 ? 4 : 2)}`;

/** Joins the parts with line breaks, and skips the empty parts. */
export const lines = (...parts: (string | string[] | false | undefined)[]): string =>
  parts
    .flat()
    .filter((part) => part)
    .join("\n");

/** Breaks each line at spaces, so that it fits `width` where its words allow. */
export const wrapped = (text: string, width: number): string =>
  text.replace(new RegExp(`(?=.{${width + 1}})(.{1,${width}}) +`, "g"), "$1\n");
