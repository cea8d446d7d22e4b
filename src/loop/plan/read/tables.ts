import type { Fail, Line } from "./lines.ts";
import { plain, type Status, statusOf } from "./status.ts";

// Tasks in a table with a status column. Each row is rewritten as a checkbox, with its other cells as details.

const RULER = /^\s*\|?\s*:?-+:?\s*(\|\s*:?-+:?\s*)+\|?\s*$/;

const STATUS_COLUMN = /^(status|state|done\??|completed?|progress|[✅✓✔☑]|estado|statut|статус|[状狀][态態]|상태)$/iu;
const ID_COLUMN = /^(#|no\.?|(task |step )?(id|#))$/i;
/** The first of these that a table has is the task's title. */
const TITLE_COLUMNS = [
  /^(task( name| title)?|title|step|(work |action |backlog )?item|action|(user )?story)$/i,
  /^(task )?description$|^(name|feature|work|milestone|deliverable)$/i,
];

const cellsOf = ({ text }: Line): string[] =>
  text
    .trim()
    .replace(/^\||(?<!\\)\|$/g, "")
    .split(/(?<!\\)\|/)
    .map((cell) => cell.replaceAll("\\|", "|").trim());

interface Columns {
  names: string[];
  status: number;
  /** -1 if no column is known to hold a task. */
  title: number;
  id: number;
}

/** A column named "Task" may hold only ids, such as "T1". The title is then in another. */
function columnsOf(header: Line, rows: Line[]): Columns | undefined {
  const names = cellsOf(header).map(plain);
  const holdsIds = (at: number): boolean => rows.every((row) => /^[\w.#-]*\d[\w.-]*$/.test(plain(cellsOf(row)[at])));
  const status = names.findIndex((name) => STATUS_COLUMN.test(name));
  const titles = TITLE_COLUMNS.map((pattern) => names.findIndex((name, at) => pattern.test(name) && !holdsIds(at)));
  const title = titles.find((at) => at >= 0) ?? -1;
  const id = names.findIndex((name, at) => ID_COLUMN.test(name) || (at === 0 && holdsIds(at)));
  return status < 0 ? undefined : { names, status, title, id };
}

/** A row that is cancelled or blocked gives no line. */
function linesOfRow(row: Line, { names, status, title, id }: Columns, fail: Fail): Line[] {
  const cells = cellsOf(row);
  const state =
    statusOf(cells[status]) ??
    fail(row, `is "${cells[status]}" done or still to do? Write "done" or "to do" as the status.`);
  if (state === "dropped" || !cells[title]) return [];
  const number = /\d+(\.\d+)*[a-z]?$/.exec(plain(cells[id]))?.[0];
  const details = cells.flatMap((cell, at) =>
    [status, title, id].includes(at) || /^[-–—]?$/.test(cell) ? [] : `  > ${names[at]}: ${cell}`,
  );
  const texts = [`- [${state === "done" ? "x" : " "}] ${number ? `Task ${number}: ` : ""}${cells[title]}`, ...details];
  const rowId = plain(cells[id]).toLowerCase().split(/[ #]/).at(-1);
  return texts.map((text) => ({ ...row, text, indent: text.search(/\S/), rowId }));
}

/** A row in bold with no status names a group of rows or their total. */
function isCaption(row: Line, { status, title }: Columns): boolean {
  const cells = cellsOf(row);
  return !cells[status] && (cells[title] || cells.find(Boolean) || "").startsWith("**");
}

/** A Kanban board has a column for each status, and words in its cells. */
const isBoard = (header: Line, rows: Line[]): boolean =>
  /^\W*(to ?do|backlog)\b.*\bdone\b/i.test(header.text) && rows.some(({ text }) => /\p{L}/u.test(text));

export interface Table {
  header: Line;
  rows: Line[];
  columns: Columns;
}

export function statusTables(all: Line[], fail: Fail): Table[] {
  const tables: Table[] = [];
  for (let at = 0; at < all.length; at++) {
    const header = all[at] as Line;
    if (header.kind !== "text" || !RULER.test(all[at + 1]?.text ?? "")) continue;
    let end = at + 2;
    while (all[end]?.kind === "text" && all[end]?.text.includes("|")) end++;
    const rows = all.slice(at + 2, end);
    if (isBoard(header, rows))
      fail(header, 'are the steps on this board? Write each as a line that begins with "- [ ]".');
    const columns = columnsOf(header, rows);
    if (columns) tables.push({ header, rows: rows.filter((row) => !isCaption(row, columns)), columns });
    at = end - 1;
  }
  return tables;
}

/** A row's name is its first cell. */
export const rowsOf = ({ rows, columns }: Table): { line: Line; name: string; status?: Status }[] =>
  rows.map((line) => ({ line, name: plain(cellsOf(line)[0]), status: statusOf(cellsOf(line)[columns.status]) }));

export const holdsTasks = ({ columns }: Table): boolean => columns.title >= 0;

export interface WithTables {
  lines: Line[];
  /** How many rows were left out as cancelled or blocked. */
  dropped: number;
}

export function withTablesAsLists(all: Line[], tables: Table[], fail: Fail): WithTables {
  const rewritten = new Map<number, Line[]>();
  let dropped = 0;
  for (const { header, rows, columns } of tables) {
    rewritten.set(header.number, []).set(header.number + 1, []);
    for (const row of rows) rewritten.set(row.number, linesOfRow(row, columns, fail));
    dropped += rows.filter(({ number }) => rewritten.get(number)?.length === 0).length;
  }
  return { lines: all.flatMap((line) => rewritten.get(line.number) ?? line), dropped };
}

/** Tables of stories and of tasks, say, may describe the same work twice. */
export function refuseUnlikeTables([first, ...rest]: Table[], fail: Fail): void {
  const titleOf = ({ columns }: Table): string | undefined => columns.names[columns.title]?.toLowerCase();
  const other = first && rest.find((table) => titleOf(table) !== titleOf(first));
  if (other)
    fail(
      other.header,
      `are the steps in this table, or in the one on line ${first.header.number}? If in both, give their columns the same names.`,
    );
}
