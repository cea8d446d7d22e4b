import { expect, test } from "vitest";
import { bash, call, file, stage } from "./stage.ts";

const { begin, project } = stage();

test("a function goes on until the user's command succeeds, and a param is one word of it", async () => {
  const until = `params: { name: "" }\ncontinue_until: command_succeeds(cat {name} "{name}" '{name}')`;
  const chat = await begin(file("make", until), [["Soon."], ["Soon."], [bash("touch 'a; touch b'")]], project());
  await chat.say('|make name="a; touch b"| go');
  await chat.reaches("make", "complete");
  expect(chat.prompts().map(({ user }) => /No such file/.test(user))).toEqual([false, true, true]);
  expect(chat.project.read("b")).toBeUndefined();
});

test("a secret that a function's command prints is masked", async () => {
  const files = {
    ...file("loud", "continue_until: command_succeeds(cat .env done)"),
    ".env": "KEY=made-up-password\n",
  };
  const chat = await begin(files, [["Soon."], [bash("touch done")]], project());
  await chat.say("|loud| go");
  await chat.reaches("loud", "complete");
  expect(chat.prompts()[1].user).toContain("KEY=[secret]");
});

test("a gate's command runs before the turn, and one that has not run has not failed", async () => {
  const files = {
    ...file("open", "gate: command_succeeds(true)"),
    ...file("shut", "gate: { not: command_succeeds(true) }"),
  };
  const { system } = await (await begin(files)).ask("|open|shut| go");
  expect([system.includes("OPEN-BODY"), system.includes("SHUT-BODY")]).toEqual([true, false]);
});

test("a hand-over passes on what the user gave, and a default only where the next function has none", async () => {
  const next = (name: string) => `transitions: [{ when: turn_count(0), activate: ${name} }]`;
  const chat = await begin({
    ...file("first", `params: { a: one, b: two, c: three }\n${next("second")}`),
    ...file("second", `params: { b: own, c: "" }\n${next("third")}`, "SECOND {b} {c}"),
    ...file("third", "params: { A: own }", "THIRD {A}"),
  });
  expect((await chat.ask("|first a=one| go")).system).toMatch(/SECOND own three[\s\S]*THIRD one/);
});

test.for([[{ n: 1 }], ['{"n": 1}']])("the payload %j is kept as JSON", async ([payload]) => {
  const chat = await begin(file("keep", "observe: [{ tool: signal, capture_payload_as: kept }]"), [
    [call("signal", { type: "progress", payload })],
  ]);
  await chat.say("|keep| go");
  expect(await chat.artifact("kept")).toBe('{"n":1}');
});
