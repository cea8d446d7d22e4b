import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test, vi } from "vitest";
import { draw } from "../../src/chart/draw.ts";
import { graph } from "../../src/functions/graph.ts";
import { Catalog } from "../../src/functions/load/catalog.ts";
import { checkFunctions } from "../../src/functions/load/check.ts";
import { findBlock } from "../../src/functions/run/blocks.ts";
import { chartOf } from "../../src/functions/run/lifecycle.ts";
import { readMarkers } from "../../src/functions/run/markers.ts";
import { bind } from "../../src/functions/run/params.ts";
import { Memory } from "../../src/functions/run/stored.ts";
import { writeAll } from "../rig/world.ts";
import { file } from "./stage.ts";

const root = mkdtempSync(join(tmpdir(), "loopcraft-test-"));
vi.stubEnv("XDG_CONFIG_HOME", join(root, "config"));
afterAll(() => rmSync(root, { recursive: true }));

function project(files: Record<string, string>) {
  const dir = mkdtempSync(join(root, "p-"));
  writeAll(dir, files);
  return dir;
}
const scan = (dir: string, agent = "") =>
  new Catalog(dir).scan(agent, { roles: { docs: "team/docs" }, disable_functions: ["Loop"] });
const remarks = async (files: Record<string, string>, given?: string[]) =>
  (await checkFunctions(project(files), given)).map(
    ({ level, message }) => `${level} ${message.replace(".opencode/functions/", "")}`,
  );

describe("a function's file", () => {
  const CLEAN =
    "---\nname: ship\nparams:\n  version: 1.10\nconsumes: [a, b]\nobserve:\n  - on: message\ngate:\n  any: [signal_observed(answer), evidence_met]\n---\nShip {version}.\n";
  const meaning = (text: string) => {
    const { file } = scan(project({ ".opencode/functions/x.md": text })).entries.get("ship");
    return JSON.stringify(file, (key, value) => (key === "at" || key === "path" ? undefined : value));
  };

  test.each([
    ["a BOM and CRLF", `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`],
    ["blank lines and a comment first", `\n \n<!-- ours -->\n${CLEAN}`],
    [
      "other letter case",
      CLEAN.replace("name: ship", "Name: SHIP").replace("any:", "Any:").replace("message", "Message"),
    ],
    ["empty keys and comments", CLEAN.replace("gate:", "requires:\n# why\ngate: # when")],
    ["a list in one string, and a quoted key", CLEAN.replace("[a, b]", '"a, b"').replace("on: m", '"on": m')],
    ["a condition in one string", CLEAN.replace(/gate:\n.*/, 'gate: "any:[signal_observed(answer), evidence_met()]"')],
  ])("means the same with %s", (_, text) => {
    expect(meaning(text)).toBe(meaning(CLEAN));
    expect(meaning(text)).toContain('"version":"1.10"');
  });

  test.each([
    ["priority: high", /x\.md:2: priority: expected number/],
    ["gate:\n  all:\n    - user_approval\n    - artefact_exists(a)", /x\.md:5: unknown condition .* "artifact_exists"/],
    ["continue_until: gate", /x\.md:2: unknown condition "gate"/],
    ["gate: turn_count(some)", /x\.md:2: turn_count needs a whole number/],
    ["a: [1\nb: 2", /x\.md:\d: not valid YAML/],
    ["a: &a [1]\nb: *a", /x\.md:3: YAML aliases/],
    [`gate: ${"{ not: ".repeat(40)}evidence_met${" }".repeat(40)}`, /x\.md:2: conditions may be nested 32/],
    ["k: 1\n".repeat(20_000), /x\.md:1: frontmatter may have 50000/],
    ["produces: ../../x", /x\.md:2: produces.0: an artifact's name/],
    ["transitions:\n  - activate: plan", /x\.md:3: a transition needs "when"/],
    [`description: ${"x".repeat(1_000_000)}`, /x\.md:1: .* the limit is 1000000/],
  ])("is refused with its line and cause (%#)", async (frontmatter, message) => {
    const files = { ...file("x", frontmatter), ...file("fine", "") };
    expect(await remarks(files)).toEqual([expect.stringMatching(new RegExp(`^error ${message.source}`))]);
    expect(scan(project(files)).entries.get("fine").file).toMatchObject({ body: "FINE-BODY" });
  });

  test("that cannot be read is refused at line 1, and the place is named once", async () => {
    const files = { "else/a.md/inner": "", "else/role.yaml/inner": "" };
    expect(await remarks(files, ["else/role.yaml", "else/a.md"])).toEqual([
      expect.stringMatching(/^error (else\/)?role\.yaml:1: [^:]* is not a file but a folder/),
      expect.stringMatching(/^error (else\/)?a\.md:1: [^:]* is not a file but a folder/),
    ]);
  });

  test("whose failed check was stored with no headline still opens", () => {
    const { failure } = Memory.parse({ failure: { text: "`npm test` failed:\nWhy", key: "k", times: 1 } });
    expect(failure.headline).toBe("a check failed");
  });

  test("never runs as code", async () => {
    expect(await remarks({ ".opencode/functions/x.md": "---js\n{a: globalThis.ran = 1}\n---\n" })).toEqual([
      expect.stringContaining("never runs as code"),
    ]);
    expect(globalThis.ran).toBeUndefined();
  });

  test("is found in the role's, the project's, the user's and the built-in folder, in that order", () => {
    writeAll(root, { "config/opencode/functions/b.md": "", "config/opencode/functions/C.MD": "" });
    const dir = project({ "team/docs/functions/a.md": "", ...file("a", ""), ...file("b", "") });
    const origins = (agent: string) =>
      ["a", "b", "c", "plan", "loop"].map((name) => scan(dir, agent).entries.get(name)?.origin);
    expect(origins("docs")).toEqual(["role", "project", "user", "built-in", undefined]);
    expect(origins("build")[0]).toBe("project");
  });
});

describe("check", () => {
  test("finds nothing in the built-ins", async () => expect(await remarks({})).toEqual([]));

  test("warns of what loads but will not work", async () => {
    const files = {
      ...file("a", "requires: [b, plna]\nprority: 1\nrequires_evidence: [test, bash, proof]"),
      ...file("b", "requires: a\nhandlers: none.js\nobserve: [{ on: tool_aftr }]\ngate: signal_observed(anser)"),
      ...file("plan", ""),
      "rolebox/docs/role.yaml": "model: x\nauto_activate: [reviw]\n",
    };
    const found = (await remarks(files)).join("\n");
    for (const line of [
      /warning a\.md:3: unknown key "prority". Did you mean "priority"/,
      /warning a\.md:2: unknown function "plna"/,
      /warning a\.md:4: nothing sets the evidence "proof"/,
      /warning a\.md:2: .* a → b → a/,
      /warning b\.md:3: there is no file none\.js/,
      /warning b\.md:4: .* "tool_after"/,
      /warning b\.md:5: unknown signal "anser"/,
      /note plan\.md:1: .* built-in "plan"/,
      /warning rolebox\/docs\/role\.yaml:2: unknown function "reviw"/,
    ])
      expect(found).toMatch(line);
    expect(found).not.toMatch(/^error|evidence "(test|bash)"/m);
  });

  test("warns that auto_activate has no effect in a loop, and says nothing of a function that is typed", async () => {
    const found = await remarks({
      ...file("always", "auto_activate: true\ncontinue_until: turn_count(2)"),
      ...file("starter", "auto_activate: [typed]\ncontinue_until: turn_count(2)"),
      ...file("typed", "auto_activate: false\ncontinue_until: command_succeeds(npm test)"),
      "rolebox/docs/role.yaml": "model: x\nauto_activate: [review, typed]\n",
    });
    expect(found.map((line) => line.replace(/ has no effect in a loop.*/, ""))).toEqual([
      "warning always.md:2: auto_activate",
      "warning always.md:3: continue_until",
      "warning starter.md:2: auto_activate",
      "warning rolebox/docs/role.yaml:2: auto_activate",
    ]);
  });

  test("given files, checks only those, wherever they lie", async () => {
    const files = { ...file("x", "gate: nope"), "else/a.md": "---\nrequires: b\n---\n", "else/b.md": "" };
    expect(await remarks(files, ["else/a.md", "gone.md"])).toEqual(["error gone.md:1: there is no such file."]);
  });
});

describe("markers", () => {
  function read(message: string) {
    const { markers, rest } = readMarkers(message, (name) => ["plan", "review"].includes(name));
    const values = (args) => Object.values(bind({ focus: "all", level: "normal" }, args).params).join("/");
    return [...markers.map(({ name, off, args }) => (off ? `-${name}` : `${name} ${values(args)}`)), rest];
  }

  test.each([
    ["|Review:auth,strict| look", ["review auth/strict", "look"]],
    ['|review level="very | strict" FOCUS=auth| look', ["review auth/very | strict", "look"]],
    ["|review:auth, level=low|", ["review auth/low", ""]],
    ["|review:,low| a|b", ["review all/low", "a|b"]],
    ["|plan|review:it's slow| look", ["plan all/normal", "review it's slow/normal", "look"]],
    ["|plan| |-review| look", ["plan all/normal", "-review", "look"]],
    ["first\r\n|plan|\r\nlast", ["plan all/normal", "first\nlast"]],
    ['"|review level=\\"very low\\"| look"', ["review all/very low", "look"]],
    ["|plan| this:\n|a|b|\n|-|-|\n|review|x|", ["plan all/normal", "this:\n|a|b|\n|-|-|\n|review|x|"]],
  ])("%j activates", (message, expected) => expect(read(message)).toEqual(expected));

  test.each([
    "|plan|age| x",
    "see |plan|",
    "|plan|review|\n|:--|--:|\n|plan|plan|",
    "~~~\n|plan|\n~~~",
    "```\n|plan|",
    "| plan |",
    "|plan",
    '"plain"',
  ])("%j stays text", (message) => expect(read(message)).toEqual([message]));
});

describe("an artifact's block", () => {
  test.each([
    ["```x\nold\n```\ntext\n```X\nnew\n```", "new"],
    ["```x\nold\n```\n<x>\nnew\n</x>", "new"],
    ["Use <x> like so: <x>it</x>", "it"],
    ["````x\na\n```\nb\n```\n````", "a\n```\nb\n```"],
    ["```x\na\n```sh\nb\n```\nc\n```\nafter", "a\n```sh\nb\n```\nc"],
    ["```x\nrun:\n```\nb\n```\nc\n```\nafter", "run:\n```\nb\n```\nc"],
    ["```x\na\n```\nthen\n```\nb\n```", "a"],
    ["```x\ncut o", undefined],
    ["```xy\na\n```", undefined],
    ["```x\n \n```", undefined],
  ])("in %j", (text, block) => expect(findBlock(text, "x")).toBe(block));
});

test("names and values stay text in every diagram", () => {
  const odd = `name: "a|b\\n\\"]; end"\nproduces: two words\nrequires: end\ngate: "state_eq(k=<b>;\\n}: %% -->)"\ntransitions: { when: gate, activate: "x}y" }`;
  const dir = project(file("odd", odd));
  const library = scan(dir);
  const drawings = [
    graph(library, "dependencies"),
    graph(library, "state_machine"),
    draw(chartOf(library.entries.get('a|b\n"]; end')?.file)),
  ];
  for (const drawing of drawings) expect(drawing).not.toMatch(/a\|b|<b>|%%|x\}y|\]; end/);
  expect(drawings[2]).toContain(
    "s_gated --> s_active: evaluate #91;was_active(end) and state_eq(k=#60;b#62;#59; #125;#58; #37;#37; --#62;)#93;",
  );
});
