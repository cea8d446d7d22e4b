import { expect, test } from "vitest";
import { createActor, waitFor } from "xstate";
import { chartOf } from "../../src/chart/chart.ts";
import { compile, testWith } from "../../src/chart/compile.ts";
import { explain } from "../../src/chart/explain.ts";
import { readFrontmatter } from "../../src/chart/frontmatter.ts";
import { restore } from "../../src/chart/restore.ts";

const DOOR = `---
id: door
commands: { push: /push }
initial: shut
states:
  shut:
    on:
      push: { guard: { all: [holds(key), { not: holds(parcel) }] }, target: opening }
      take: { actions: take(key) }
  opening:
    invoke: { src: swing, onDone: open }
  open:
    type: final
---
A door.
`;

function door(text = DOOR) {
  const swings = [];
  const guards = { holds: ({ held }, _, thing) => held.includes(thing) };
  const chart = chartOf(readFrontmatter("door.md", text));
  const updates = { take: ({ held }, _, thing) => ({ held: [...held, thing] }) };
  return {
    chart,
    guards,
    swings,
    machine: compile(chart, { guards, updates, actors: { swing: async ({ held }) => swings.push(held) } }),
  };
}

test("frontmatter becomes a machine whose guards, actions and actors are words", async () => {
  const { machine, swings } = door();
  const actor = createActor(machine, { input: { held: [] } }).start();
  actor.send({ type: "push" });
  expect(actor.getSnapshot().value).toBe("shut");
  for (const type of ["take", "push"]) actor.send({ type });
  await waitFor(actor, ({ status }) => status === "done");
  expect(swings).toEqual([["key"]]);
});

test("a guard stays readable, and explains which of its leaves are in the way", () => {
  const { chart, guards, machine } = door();
  expect(JSON.stringify(machine.toJSON())).toContain("holds(key) and not holds(parcel)");
  const [push] = explain(chart, "shut", testWith(guards, { held: ["parcel"] }, {}));
  expect(push).toMatchObject({ command: "/push", unmet: ["holds(key)", "not holds(parcel)"] });
});

test("a restored machine starts no actor", async () => {
  const { machine, swings } = door();
  const actor = restore(machine, "opening", { held: [] }).start();
  await Promise.resolve();
  expect([actor.getSnapshot().value, swings]).toEqual(["opening", []]);
});

test.for([
  ["holds(key)", "hold(key)", 'door.md:8: unknown condition "hold". Did you mean "holds"?'],
  ["take(key)", "tale(key)", 'door.md:9: unknown action "tale"'],
  ["src: swing", "src: swung", 'door.md:11: unknown actor "swung"'],
  ["onDone: open", "onDone: opem", 'door.md:11: unknown state "opem". Did you mean "open"?'],
  ["target: opening", 'target: "#ajar"', 'door.md:8: unknown state "ajar"'],
  ["type: final", "tipe: final", 'door.md:13: unknown key "tipe"'],
  ["---\nid", "---js\nid", "door.md:1: frontmatter is YAML and never runs as code"],
])("with %s as %s it is refused at load, by line", ([from, to, message]) => {
  expect(() => door(DOOR.replace(from, to))).toThrow(message);
});

const WITH_FRAGMENT = DOOR.replace(
  "states:",
  "fragments:\n  jamming:\n    $state: { on: { jam: $state_jammed } }\n    $state_jammed: { on: { kick: $then } }\nstates:",
).replace("  shut:\n", "  shut:\n    use: { jamming: { then: open } }\n");

test("a fragment adds its transitions to the state that uses it, and its other states beside that", () => {
  const actor = createActor(door(WITH_FRAGMENT).machine, { input: { held: [] } }).start();
  const after = (type: string) => {
    actor.send({ type });
    return actor.getSnapshot().value;
  };
  expect(["take", "jam", "kick"].map(after)).toEqual(["shut", "shut_jammed", "open"]);
  expect(actor.getSnapshot().context.held).toEqual(["key"]);
});

test.for([
  [
    "jamming: { then: open }",
    "jaming: { then: open }",
    /door.md:11: unknown fragment "jaming". Did you mean "jamming"/,
  ],
  ["{ then: open }", "{}", /door.md:11: the fragment jamming needs a value for "then"/],
])("a wrong use of a fragment is refused with its line", ([from, to, message]) =>
  expect(() => door(WITH_FRAGMENT.replace(from, to))).toThrow(message),
);
