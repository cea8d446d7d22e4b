import type { Fail, Line } from "./lines.ts";

// Tasks in a table with a status column. Each row is rewritten as a checkbox, with its other cells as details.

const RULER = /^\s*\|?\s*:?-+:?\s*(\|\s*:?-+:?\s*)+\|?\s*$/;

const STATUS_COLUMN = /^(status|state|done\??|completed?|progress|[✅✓✔☑])$/iu;
const ID_COLUMN = /^(#|no\.?|(task |step )?(id|#))$/i;
/** The first of these that a table has is the task's title. */
const TITLE_COLUMNS = [
  /^(task( name)?|title|step|(work )?item|action|story)$/i,
  /^(task )?description$|^(name|feature|work)$/i,
];

const STATUSES: [mark: string | undefined, words: RegExp][] = [
  [undefined, /\b(cancell?ed|deferred|blocked|skip(ped)?|dropped|won['’]?t|on hold|n\/a)\b|^[⏸🚫⛔⏭]/iu],
  [
    " ",
    /\b(to[ -]?do|pending|not (started|done)|in[ _-]progress|planned|open|wip|ready|partial(ly)?|next|new|backlog|no)\b/i,
  ],
  ["x", /^([✅✔☑✓🟢]|\[x\]|x$)|\b(done|completed?|finished|merged|shipped|closed|implemented|yes)\b/iu],
  [" ", /^([⬜🔲☐🚧🔄⏳🟡🔴⚪❌○📋◻□]|\[[ ~-]?\]|[-–—]?$)/u],
];

const cellsOf = ({ text }: Line): string[] =>
  text
    .trim()
    .replace(/^\||(?<!\\)\|$/g, "")
    .split(/(?<!\\)\|/)
    .map((cell) => cell.replaceAll("\\|", "|").trim());

const plain = (cell = ""): string =>
  cell
    .replace(/[*_`]|\uFE0F/g, "")
    .replace(/\s+/g, " ")
    .trim();

interface Columns {
  names: string[];
  status: number;
  title: number;
  id: number;
}

/** A column named "Task" may hold only ids, such as "T1". The title is then in another. */
function columnsOf(header: Line, rows: Line[]): Columns | undefined {
  const names = cellsOf(header).map(plain);
  const holdsIds = (at: number): boolean => rows.every((row) => /^[\w.#-]*\d[\w.-]*$/.test(plain(cellsOf(row)[at])));
  const status = names.findIndex((name) => STATUS_COLUMN.test(name));
  const titles = TITLE_COLUMNS.map((pattern) => names.findIndex((name, at) => pattern.test(name) && !holdsIds(at)));
  const title = titles.find((at) => at >= 0);
  const id = names.findIndex((name, at) => ID_COLUMN.test(name) || (at === 0 && holdsIds(at)));
  return status < 0 || title === undefined ? undefined : { names, status, title, id };
}

/** A row that is cancelled or blocked gives no line. */
function linesOfRow(row: Line, { names, status, title, id }: Columns, fail: Fail): Line[] {
  const cells = cellsOf(row);
  const [mark] =
    STATUSES.find(([, words]) => words.test(plain(cells[status]))) ??
    fail(row, `is "${cells[status]}" done or still to do? Write "done" or "to do" as the status.`);
  if (mark === undefined || !cells[title]) return [];
  const number = /\d+(\.\d+)*[a-z]?$/.exec(plain(cells[id]))?.[0];
  const details = cells.flatMap((cell, at) =>
    [status, title, id].includes(at) || /^[-–—]?$/.test(cell) ? [] : `  > ${names[at]}: ${cell}`,
  );
  const texts = [`- [${mark}] ${number ? `Task ${number}: ` : ""}${cells[title]}`, ...details];
  return texts.map((text) => ({ ...row, text, indent: text.search(/\S/) }));
}

export interface WithTables {
  lines: Line[];
  /** How many rows were left out as cancelled or blocked. */
  dropped: number;
}

/** In a file that has checkboxes, a table only sums them up. */
export function withTablesAsLists(all: Line[], fail: Fail): WithTables {
  if (all.some(({ kind, text }) => kind === "text" && /^\s*[-*+] +\[[ xX]\]/.test(text)))
    return { lines: all, dropped: 0 };
  const lines: Line[] = [];
  let dropped = 0;
  for (let at = 0; at < all.length; at++) {
    const line = all[at] as Line;
    const isHeader = line.kind === "text" && RULER.test(all[at + 1]?.text ?? "");
    let end = at + 2;
    while (isHeader && all[end]?.kind === "text" && all[end]?.text.includes("|")) end++;
    const rows = all.slice(at + 2, end);
    const columns = isHeader && columnsOf(line, rows);
    const items = columns ? rows.map((row) => linesOfRow(row, columns, fail)) : [[line]];
    for (const each of items.flat()) lines.push(each);
    dropped += items.filter(({ length }) => length === 0).length;
    if (columns) at = end - 1;
  }
  return { lines, dropped };
}
