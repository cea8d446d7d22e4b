import { union, without } from "../base/lists.ts";
import { wholeLine } from "../base/text.ts";
import type { CatalogEntry, Library } from "./load/catalog.ts";
import type { Definition } from "./load/definition.ts";
import { artifactOf, evidenceTags } from "./run/conditions.ts";
import type { FunctionRun } from "./run/run.ts";

/** Escapes text for a cell of a markdown table. */
const cell = (text: string): string => wholeLine(text).replace(/[\\|<]/g, "\\$&") || "—";

const row = (cells: string[]): string => `| ${cells.map(cell).join(" | ")} |`;

const mark = (done: unknown): string => (done ? "✅" : "❌");

function evidenceOf({ definition, memory: { evidence } }: FunctionRun): string {
  const tags = new Set([...evidenceTags(definition), ...Object.keys(evidence)]);
  const show = (tag: string): string =>
    evidence[tag] === "not checked" ? `${tag}: not checked` : `${mark(Object.hasOwn(evidence, tag))} ${tag}`;
  return [...tags].map(show).join(", ");
}

function artifactsOf(run: FunctionRun): string {
  const { produces, consumes, observe } = run.definition;
  const observed = observe.flatMap((each) => [each.capture_artifact ?? [], each.capture_payload_as ?? []].flat());
  const others = without(union(observed, run.memory.wanted), produces);
  const show =
    (role: string) =>
    (name: string): string =>
      `${mark(artifactOf(run, name)?.trim())} ${role}:\`${name}\``;
  const all = [...produces.map(show("produces")), ...consumes.map(show("consumes")), ...others.map(show("captures"))];
  return all.join(", ");
}

function stateRow(run: FunctionRun): string {
  const { name, phase, definition, memory } = run;
  const gate = definition.gate || definition.requires.length > 0 ? mark(memory.opened) : "";
  return row([name, phase, gate, evidenceOf(run), artifactsOf(run), String(memory.prompts)]);
}

function waiting(run: FunctionRun): string[] {
  const { name, unmet } = run;
  const what = run.is("gated") ? "gate" : "continue_until";
  return unmet.length > 0 ? [`- ${cell(name)}: ${what} waits for ${cell(unmet.join(", "))}`] : [];
}

/** The output of `function_state`. */
export function stateTable(runs: FunctionRun[]): string {
  if (runs.length === 0) return "No function has been activated in this session.";
  const head = [row(["Function", "Phase", "Gate", "Evidence", "Artifacts", "Cont."]), "|---|---|---|---|---|---|"];
  return [...head, ...runs.map(stateRow), "", ...runs.flatMap(waiting)].join("\n").trim();
}

function usage({ name, params }: Definition): string {
  const pairs = Object.entries(params).map(
    ([key, value]) => ` ${key}=${/^[^\s,|"]+$/.test(value) ? value : JSON.stringify(value)}`,
  );
  return `|${wholeLine(name + pairs.join(""))}|`;
}

function listed({ origin, file }: CatalogEntry, runs: FunctionRun[]): string[] {
  if ("error" in file) return [];
  const phase = runs.find(({ name }) => name === file.name)?.phase ?? "inactive";
  const facts = [origin, phase, ...(file.phase ? [`phase ${wholeLine(file.phase)}`] : [])].join(", ");
  return [`${usage(file)}  (${facts})${file.description && `\n    ${wholeLine(file.description)}`}`];
}

/** The output of `/functions`. It is plain text, because OpenCode does not render markdown in a note. */
export function listing({ entries, files, disabled, role }: Library, runs: FunctionRun[]): string {
  const errors = [...files.map(({ file }) => ("error" in file ? file.error : undefined)), role.error].filter(Boolean);
  return [
    "Begin a message with |name| to activate a function, or with |-name| to switch it off.",
    [...entries.values()].flatMap((entry) => listed(entry, runs)).join("\n"),
    disabled.length > 0 && `Disabled: ${disabled.join(", ")}`,
    errors.length > 0 && `Broken:\n${errors.join("\n")}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
