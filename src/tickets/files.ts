import { existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { visit } from "yaml";
import { z } from "zod";
import { readTyped } from "../base/files.ts";
import { union } from "../base/lists.ts";
import { Problem, unknown } from "../base/problem.ts";
import { parseTyped } from "../base/schema.ts";
import { readFrontmatter } from "../chart/frontmatter.ts";
import { withTitle } from "../loop/goal.ts";
import { readPlanFile } from "../loop/plan/read/file.ts";
import type { NewTicket } from "./create.ts";
import { ticketsOfIds } from "./dependencies.ts";
import { nameOfFile } from "./names.ts";

const MAX_TICKETS = 2000;

const Names = z
  .union([z.array(z.string()), z.string().transform((text) => text.split(","))])
  .nullish()
  .transform((names) => (names ?? []).map((name) => name.trim()).filter(Boolean));

/** Issue trackers add their own keys, such as labels. So only a key that looks like a misspelling is refused. */
const Head = z.object({
  after: Names,
  plan: z.string().nullish(),
  title: z.string().nullish().catch(undefined),
  dependencies: Names.catch([]),
});

/** A ticket's file or issue, with either its order or its problem. */
export type TicketFile = { name: string; file: string; after: string[] } & ({ order: NewTicket } | { problem: string });

function readOrder(file: string, name: string, names: ReadonlySet<string>): NewTicket {
  const text = readTyped(file);
  if (text === undefined) throw new Problem(`There is no ticket at ${file}.`);
  if (!name) throw new Problem(`${file}: a ticket's file names its loop, so that name needs a letter or digit.`);
  const { document, body, at } = readFrontmatter(file, text);
  visit(document, {
    Scalar(_, node): void {
      // Here `01` is the name of a ticket, not a number.
      if (typeof node.value === "number") node.value = node.source;
    },
  });
  const given = parseTyped(z.record(z.string(), z.unknown()), document.toJS() ?? {}, at);
  const keys = Object.fromEntries(Object.keys(given).map((key) => [key.toLowerCase(), key]));
  const stray = Object.keys(keys).find(
    (key) => /^(afer|afte?rs?|depends.*|needs|blocked.?by|plans|plan.?file)$/.test(key) && key !== "after",
  );
  if (stray) throw new Problem(`${at([stray])}: ${unknown("key", stray, ["after", "plan"])}`);
  const lowered = Object.fromEntries(Object.entries(keys).map(([lower, key]) => [lower, given[key]]));
  const { after, plan, title, dependencies } = parseTyped(Head, lowered, at);
  const goal = withTitle(body.trim(), title);
  if (!goal) throw new Problem(`${file}: the ticket has no text. Write its goal there.`);
  const beside = plan && resolve(dirname(file), plan);
  return {
    name,
    goal,
    after: union(
      after.map((each) => nameOfFile(basename(each))).filter(Boolean),
      ticketsOfIds(file, dependencies, names),
    ),
    plan: beside ? readPlanFile(existsSync(beside) ? beside : plan) : undefined,
  };
}

function readTicketFile(file: string, names: ReadonlySet<string>): TicketFile {
  const name = nameOfFile(basename(file));
  try {
    const order = readOrder(file, name, names);
    return { name, file, after: order.after ?? [], order };
  } catch (error) {
    if (error instanceof Problem) return { name, file, after: [], problem: error.message };
    throw error;
  }
}

/** For each ticket that is on a cycle of `after`, that cycle. */
function cyclesOf(tickets: Map<string, TicketFile>): Map<string, string[]> {
  const cycles = new Map<string, string[]>();
  const seen = new Set<string>();
  const way = [] as string[];
  const visit = (name: string): void => {
    const cycle = seen.has(name) && way.includes(name) ? [...way.slice(way.indexOf(name)), name] : [];
    for (const each of cycle) cycles.set(each, cycle);
    if (seen.has(name)) return;
    seen.add(name);
    way.push(name);
    for (const each of tickets.get(name)?.after ?? []) visit(each);
    way.pop();
  };
  for (const name of tickets.keys()) visit(name);
  return cycles;
}

function requireFew({ length }: unknown[]): void {
  if (length > MAX_TICKETS)
    throw new Problem(`There are ${length} tickets, and a queue takes ${MAX_TICKETS}. Split it.`);
}

/** Reads the files of a queue. A file with a mistake gets a `problem`, and the other tickets still run. */
export function readTicketFiles(files: string[], known: string[]): TicketFile[] {
  requireFew(files);
  const distinct = [...new Map(files.map((file) => [resolve(file), file])).values()];
  const names = new Set([...known, ...distinct.map((file) => nameOfFile(basename(file)))]);
  return checkedTogether(
    distinct.map((file) => readTicketFile(file, names)),
    known,
  );
}

/** Gives a `problem` to each ticket whose name is taken, or whose `after` cannot be met. */
export function checkedTogether(all: TicketFile[], known: string[]): TicketFile[] {
  requireFew(all);
  const byName = new Map(all.toReversed().map((ticket) => [ticket.name, ticket]));
  const cycles = cyclesOf(byName);
  const names = new Set([...byName.keys(), ...known]);
  return all.map((ticket) => {
    const { name, file, after } = ticket;
    const first = byName.get(name);
    const cycle = cycles.get(name);
    const stray = after.find((each) => !names.has(each));
    const problem =
      (first !== ticket && `${first?.file} gives the name ${name} too. Rename one of them.`) ||
      (stray && `"after" has an ${unknown("ticket", stray, [...names])}`) ||
      (cycle && `"after" goes in a circle: ${cycle.slice(0, 20).join(" → ")}. Take one of these out.`);
    return problem ? { name, file, after: [], problem: `${file}: ${problem}` } : ticket;
  });
}
