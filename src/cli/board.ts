import { clearScreenDown, moveCursor } from "node:readline";
import pLimit from "p-limit";
import { orNothing } from "../base/problem.ts";
import { oneLine } from "../base/text.ts";
import { costOf, listedOf, standingOf } from "../commands/list.ts";
import type { Repository } from "../git/repository.ts";
import type { Ticket } from "../tickets/context.ts";
import { forTerminal } from "./output.ts";

const REFRESH_MS = 250;
const LOGGED = ["planning", "executing", "paused", "done", "stopped"];

interface Row {
  standing: string;
  note: string;
  costUsd: number;
}

/** Shows a line for each ticket of a queue. A terminal redraws the lines in place. A log gets a line at each change. */
export class Board {
  private readonly rows = new Map<string, Row>();
  private readonly active = new Map<string, Ticket>();
  private readonly width: number;
  private readonly asking = pLimit(1);
  private readonly timer = setInterval(() => this.refresh(), REFRESH_MS);
  private drawn = 0;

  constructor(
    private readonly checkout: Repository,
    names: string[],
  ) {
    this.width = Math.max(...names.map(({ length }) => length));
    for (const name of names) this.rows.set(name, { standing: "waiting", note: "", costUsd: 0 });
  }

  follow(ticket: Ticket): void {
    this.active.set(ticket.name, ticket);
  }

  /** Shows a ticket's final state, or the reason why it was refused. */
  end(name: string, end: Ticket | string): void {
    this.active.delete(name);
    if (typeof end === "string")
      this.set(name, { standing: "refused", note: end, costUsd: this.rows.get(name)?.costUsd ?? 0 });
    else this.look(end);
  }

  /** Hides the board while `work` uses the terminal. */
  aside<T>(work: () => Promise<T>): Promise<T> {
    return this.asking(() => {
      this.erase();
      return work();
    });
  }

  close(): void {
    clearInterval(this.timer);
    this.erase();
  }

  private line([name, row]: [string, Row]): string {
    const columns = [name.padEnd(this.width), row.standing.padEnd(10), costOf(row), oneLine(row.note)];
    return forTerminal(columns.join("  "), name).trimEnd();
  }

  private look(ticket: Ticket): void {
    // The agent may have damaged the state file. The loop then writes the file again.
    const listed = orNothing(() => listedOf(this.checkout, ticket));
    if (!listed) return;
    const { name, phase, note, costUsd } = listed;
    const isActive = this.active.has(name);
    // A log skips the short phases that every step goes through.
    if (isActive && !process.stdout.isTTY && !LOGGED.includes(phase)) return;
    this.set(name, { standing: isActive && phase === "waiting" ? "starting" : standingOf(listed), note, costUsd });
  }

  /** A log gets no line if only the cost has changed. */
  private set(name: string, row: Row): void {
    const before = this.rows.get(name);
    const isNews = row.standing !== before?.standing || row.note !== before.note;
    if (!process.stdout.isTTY && isNews) console.log(this.line([name, row]));
    this.rows.set(name, row);
  }

  private refresh(): void {
    for (const ticket of this.active.values()) this.look(ticket);
    const { isTTY, rows, columns } = process.stdout;
    if (!isTTY || this.asking.activeCount > 0) return;
    const all = [...this.rows];
    const fitting = all.length < rows - 1 ? all : all.filter(([name]) => this.active.has(name)).slice(0, rows - 3);
    const more = fitting.length < all.length ? [`… and ${all.length - fitting.length} more`] : [];
    const shown = [...fitting.map((entry) => this.line(entry)), ...more];
    this.erase();
    // With wrapping off, each row takes one line whatever its characters' width.
    process.stdout.write(`\x1b[?7l${shown.map((row) => `${row.slice(0, columns)}\n`).join("")}\x1b[?7h`);
    this.drawn = shown.length;
  }

  private erase(): void {
    if (this.drawn === 0) return;
    moveCursor(process.stdout, 0, -this.drawn);
    clearScreenDown(process.stdout);
    this.drawn = 0;
  }
}
