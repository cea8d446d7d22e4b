import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { until, writeAll } from "../rig/world.ts";
import { bash, call, config, file, stage, todos, write } from "./stage.ts";

const { begin, project, world } = stage();

const examples = (page: string, language: string) =>
  [...readFileSync(`docs/${page}.md`, "utf8").matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(
    ([, text]) => text,
  );

const PLAN = "```plan\n- [ ] Fix the sum\n```";
const SUMS = {
  "package.json": JSON.stringify({ type: "module", scripts: { test: "node --test" } }),
  "sum.js": "export const sum = 1;\n",
  "sum.test.js": `import assert from "node:assert";\nimport { test } from "node:test";\nimport { sum } from "./sum.js";\ntest("is two", () => assert.equal(sum, 2));\n`,
};

describe("activation", () => {
  test("a function adds nothing until it is activated, and then lasts until it is switched off", async () => {
    const chat = await begin(file("tone", "params: { voice: calm, length: short }", "TONE {voice}, {length}, {other}"));
    const plain = await chat.ask("hello");
    expect(plain.system).not.toContain("TONE");
    expect(plain.tools.filter((name) => /signal|function_/.test(name))).toEqual([]);
    const first = await chat.ask("|TONE:{length}| say it");
    expect([first.user, first.system]).toEqual(["say it", expect.stringContaining("TONE {length}, short, {other}")]);
    expect(first.tools).toContain("signal");
    expect((await chat.ask("again")).system).toContain("TONE {length}");
    const off = await chat.ask("|-tone|");
    expect([off.user, off.system]).toEqual(["|-tone|", plain.system]);
  });

  test("bodies come by priority, and an edit shows at the next activation", async () => {
    const chat = await begin({ ...file("late", "phase: a\npriority: 90"), ...file("early", "phase: z\npriority: 1") });
    expect((await chat.ask("|late|review:speed|early| go")).system).toMatch(
      /EARLY-BODY.*\*\*speed\*\*.*\*\*normal\*\*.*LATE-BODY/s,
    );
    chat.project.put(file("late", "", "EDITED"));
    expect((await chat.ask("on")).system).not.toContain("EDITED");
    expect((await chat.ask("|late| on")).system).toContain("EDITED");
  });

  test("an auto-activated function is re-armed by the next message, from its file as it is then", async () => {
    const habit = (body: string) => file("habit", "auto_activate: true\ncontinue_until: turn_count(1)", body);
    const chat = await begin({}, [], project(habit("OLD-HABIT")));
    expect((await chat.ask("one")).system).toContain("OLD-HABIT");
    await chat.reaches("habit", "complete");
    chat.project.put(habit("NEW-HABIT"));
    expect((await chat.ask("two")).system).toContain("NEW-HABIT");
    expect((await chat.ask("|-habit| three")).system).not.toContain("HABIT");
    expect((await chat.ask("four")).system).toContain("NEW-HABIT");
  });

  test("a broken file and a near miss are told to the user and not to the model", async () => {
    const chat = await begin(file("torn", "description: x\ngate: turn_cuont(2)"));
    expect((await chat.ask("|torn|review| go")).everything).not.toMatch(/TORN|turn_c/);
    expect(await chat.shown()).toMatch(/torn\.md:3: unknown condition "turn_cuont". Did you mean "turn_count"/);
    expect((await chat.ask("|reveiw| go")).user).toBe("|reveiw| go");
    await chat.shows(/Did you mean \|review\|/);
    const before = chat.calls().length;
    expect((await chat.command("functions")).text).toMatch(
      /\|review focus=correctness severity=normal\| {2}\(built-in, active.*Broken:.*torn\.md:3/s,
    );
    expect(chat.calls()).toHaveLength(before);
  });

  test("a role's functions, locks and disabled names hold for its agent alone", async () => {
    writeAll(world.home, { ".config/opencode/functions/style.md": "USER-STYLE" });
    const role = {
      "rolebox/build/role.yaml": "name: Builder\nauto_activate: [rules]\nlocked: true\ndisable_functions: [review]\n",
      "rolebox/build/functions/rules.md": "ROLE-RULES",
      "rolebox/build/functions/style.md": "ROLE-STYLE",
    };
    const chat = await begin({}, [], project(role));
    expect((await chat.ask("|style| hi")).system).toMatch(/ROLE-RULES.*ROLE-STYLE/s);
    expect((await chat.ask("|-rules| hi")).system).toContain("ROLE-RULES");
    expect(await chat.shown()).toContain("rules is locked");
    expect((await chat.ask("|review| hi")).user).toBe("|review| hi");
    const other = await chat.ask("|style|review| hi", { agent: "plan" });
    expect(other.system).toContain("USER-STYLE");
    expect(other.system).not.toContain("ROLE-");
  });
});

describe("gates and transitions", () => {
  test("an answer before the plan approves nothing, and the one after it hands over in the same call", async () => {
    const draft = `produces: sketch
observe: [{ on: tool_after, capture_artifact: sketch }]
gate: { all: [artifact_exists(sketch), user_approval()] }
transitions:
  - { when: gate, activate: [build], deactivate: [draft] }
  - { when: user_approval, deactivate: [review] }`;
    const chat = await begin({ ...file("draft", draft), ...file("build", "consumes: sketch") }, [
      ["Which colour?"],
      ["<sketch>A red shed</sketch>"],
    ]);
    await chat.say("|draft|review| a shed");
    const answered = await chat.ask("red");
    expect(answered.system).toContain("DRAFT-BODY");
    expect(answered.system).not.toContain("reviewing code");
    const waiting = await chat.ask("|function_state| wait, let me look");
    expect(waiting.user).toContain("| draft | gated | ❌ | — | ✅ produces:`sketch` | 0 |\n");
    expect(waiting.user).toContain("draft: gate waits for user_approval");
    const approved = await chat.ask("fine by me");
    expect(approved.system).toMatch(/BUILD-BODY.*A red shed/s);
    expect(approved.system).not.toContain("DRAFT-BODY");
  });

  test("plan takes only a plain yes or /loop_approve, and a new run needs a new plan", async () => {
    const chat = await begin({}, [[PLAN], [PLAN], ["Thinking."], ["Still thinking."], [PLAN], [todos("completed")]]);
    await chat.say("|plan| fix it");
    expect((await chat.ask("yes, but use Postgres")).system).toContain("You are planning");
    await chat.say("|plan| something else");
    expect((await chat.ask("yes")).system).toContain("You are planning");
    await chat.say("write it down");
    expect((await chat.command("loop_approve")).refused).toBe(false);
    await chat.reaches("execute", "complete");
    expect(chat.prompts()[5].system).toMatch(/carrying out a plan.*Fix the sum/s);
    await chat.shows(/lsp_diagnostics: not checked.*test: not checked/s);
  });

  test("requires, not and plan files keep a body back until they hold", async () => {
    const chat = await begin({
      ...file("second", "requires: first\ngate: { not: plan_incomplete(work) }"),
      ...file("first", ""),
      ".rolebox/plans/work.md": "- [x] a\n- [ ] b\n",
    });
    expect((await chat.ask("|second| go")).system).toContain("waits for was_active(first), not plan_incomplete(work)");
    expect((await chat.ask("|first| go")).system).not.toContain("SECOND-BODY");
    chat.project.put({ ".rolebox/plans/work.md": "- [x] a\n- [x] b\n" });
    expect((await chat.ask("|-first| go")).system).toContain("SECOND-BODY");
    chat.project.put({ ".rolebox/plans/work.md": "- [ ] c\n" });
    expect((await chat.ask("go")).system).toContain("SECOND-BODY");
  });

  test("params are the first state, and turns are counted however fast they come", async () => {
    const chat = await begin(
      file("slow", `params: { n: 9, mode: off }\ngate: { all: ["turn_count({n})", state_eq(mode=on)] }`),
    );
    await chat.say("|slow:2,on| one");
    expect((await chat.ask("two")).system).not.toContain("SLOW-BODY");
    expect((await chat.ask("three")).system).toContain("SLOW-BODY");
  });

  test("a circle of transitions is cut short", async () => {
    const to = (from: string, other: string) =>
      file(from, `transitions: { when: gate, activate: ${other}, deactivate: ${from} }`);
    const chat = await begin({ ...to("ping", "pong"), ...to("pong", "ping") });
    expect((await chat.ask("|ping| go")).user).toBe("go");
    expect(await chat.shown()).toContain("form a cycle");
  });
});

describe("observers", () => {
  test("an extractor captures from a write or a read, and its evidence brings in the review", async () => {
    const gather = `requires: [base]\nproduces: rows\ncontinue_until: artifact_exists(rows)\ncontinue_max: 10
observe:
  - { on: tool_after, tool: write, capture_artifact: rows, set_evidence: gathered }
  - { on: tool_after, tool: read, when_output: { contains: "\`\`\`" }, capture_artifact: rows }
transitions: [{ when: evidence_met, activate: [review] }]`;
    const files = { ...file("gather", gather), ...file("base", ""), "in.md": "Intro\n```csv\na,b\n  1,2\n```\n" };
    const chat = await begin(files, [[call("read", { filePath: "in.md" })], [write("out.md", "```rows\nc,d\n```")]]);
    await chat.say("|base|gather| read it");
    expect(await chat.artifact("rows")).toBe("a,b\n  1,2");
    await chat.reaches("gather", "complete");
    expect(chat.calls().at(-1).system).not.toContain("reviewing code");
    await chat.say("|gather| write it");
    expect(chat.calls().at(-1).system).toContain("reviewing code");
    await until("the new rows", async () => (await chat.artifact("rows")) === "c,d");
  });

  test("an injection is for one call, and filters choose the event", async () => {
    const watch = `params: { topic: "" }
observe:
  - { on: activate, inject: "HELLO {topic}" }
  - { on: message, when: turn_count(1), inject: LATER-MESSAGE }
  - { on: file.edited, inject: FILE-EDITED }
  - { tool: signal, when_args: { match: { type: handoff }, not_match: { payload: { skip: true } } }, capture_payload_as: baton }`;
    const signal = (type: string, payload: object) => call("signal", { type, payload });
    const turn = [
      signal("handoff", { to: "b" }),
      signal("progress", { no: 1 }),
      signal("handoff", { skip: true }),
      write("x.txt", "x"),
    ];
    const chat = await begin(file("watch", watch), [turn]);
    await chat.say("|watch| go");
    await chat.say("more");
    const injected = chat.calls().map(({ system }) => system.match(/HELLO.*|LATER-MESSAGE|FILE-EDITED/g)?.join());
    expect(injected).toEqual(["HELLO {topic}", undefined, undefined, undefined, "FILE-EDITED", "LATER-MESSAGE"]);
    expect(await chat.artifact("baton")).toBe('{"to":"b"}');
  });
});

describe("continuation", () => {
  test("execute is sent a failing test, and completes when the test passes", async () => {
    const turns = [
      [todos("pending", "cancelled")],
      [todos("completed", "cancelled")],
      [write("sum.js", "export const sum = 2;\n")],
    ];
    const chat = await begin({}, turns, project(SUMS));
    await chat.say("|execute:shed| go");
    await chat.reaches("execute", "complete");
    const [first, second, third, ...more] = chat.prompts();
    expect(first.system).toContain("The plan is the file shed.md");
    expect(second.user).toContain("Still false: plan_todos_complete, evidence_met");
    expect(third.user).toMatch(/npm (run )?test` failed.*is two/s);
    expect(more).toEqual([]);
    expect((await chat.ask("|function_state|")).user).toContain("lsp_diagnostics: not checked, ✅ test");
  });

  test("the same failure twice running ends the prompts", async () => {
    const chat = await begin(
      {},
      [[todos("completed")]],
      project({ ...config({ checks: { test: "echo took $RANDOM ms; exit 1" } }) }),
    );
    expect((await chat.ask("|execute| go")).system).not.toContain("The plan is the file");
    await chat.shows(/failed in the same way twice/);
    await chat.shows(/Continuing execute, 1 of at most \d+: `echo took \$RANDOM ms; exit 1` failed(?!:)/);
    expect(chat.prompts()).toHaveLength(2);
  });

  test("each limit is named by its key, and a message resets it", async () => {
    const files = {
      ...file("few", "priority: 1\ncontinue_until: tool_observed(read)\ncontinue_max: 1"),
      ...file("many", "continue_until: tool_observed(read)"),
    };
    const chat = await begin(
      {},
      [],
      project({ ...files, ...config({ continuation: { max: 3, cooldownSeconds: 0 } }) }),
    );
    await chat.say("|few|many| go");
    await chat.shows(/few .* continue_max of 1.*many .* continuation\.max of 3/s);
    expect(chat.prompts().map(({ user }) => /function "(\w+)"/.exec(user)?.[1])).toEqual([
      undefined,
      "few",
      "many",
      "many",
    ]);
    chat.project.put(config({ budget: { enabled: true, maxCostUsd: 0.004 } }));
    await chat.say("again");
    await chat.shows(/few is not finished: the budget is spent/);
    expect(chat.prompts()).toHaveLength(5);
  });

  test("a cooldown of one beat follows the third prompt and of three the fifth, and both pass by themselves", async () => {
    const files = file("patient", "continue_until: artifact_exists(never)\ncontinue_max: 6");
    const chat = await begin({}, [], project({ ...files, ...config({ continuation: { cooldownSeconds: 1 } }) }));
    await chat.say("|patient| go");
    await chat.shows(/continue_max of 6/);
    const [, ...prompts] = chat.prompts();
    expect(prompts).toHaveLength(6);
    // Lower bounds only, which a slow machine cannot break.
    expect(prompts[3].at - prompts[2].answeredAt).toBeGreaterThan(1000);
    expect(prompts[5].at - prompts[4].answeredAt).toBeGreaterThan(3000);
  });

  test("any is met by one of its conditions, and not holds while the todos are open", async () => {
    const either = `observe: [{ tool: todowrite, sync_todos: true }]
gate: { not: plan_todos_complete }
continue_until: { any: [plan_todos_complete, tool_observed(bash)] }`;
    const chat = await begin(file("either", either), [[todos("pending")], [bash("true")], [todos("completed")]]);
    await chat.say("|either| by a tool");
    await chat.reaches("either", "complete");
    expect(chat.prompts()[0].system).toContain("EITHER-BODY");
    expect(chat.prompts()[1].user).toContain("Still false: plan_todos_complete, tool_observed(bash)");
    await chat.say("|either| by the todos");
    await chat.turnsEnded("either", 1);
    await chat.reaches("either", "complete");
    expect(chat.prompts()).toHaveLength(3);
  });

  test("a function that waits only for the user is not prompted, and completes on their word", async () => {
    const look =
      "observe: [{ on: tool_after, tool: write, set_evidence: looked }]\ncontinue_until: user_approval\ncontinue_max: 3";
    const chat = await begin(file("look", look), [[write("y.txt", "y")]]);
    await chat.say("|look| go");
    await chat.turnsEnded("look", 1);
    expect((await chat.ask("|function_state| thanks")).user).toContain("| look | active | — | ✅ looked | — | 0 |");
    await chat.reaches("look", "complete");
    expect(chat.prompts()).toHaveLength(2);
  });

  test("missing evidence, a pausing signal, an error and Esc each hold the prompt until the user writes", async () => {
    const dig = "requires_evidence: bash\ncontinue_until: { any: [plan_todos_complete, tool_observed(read)] }";
    const turns = [
      [],
      [bash("true"), call("signal", { type: "blocked" })],
      [{ status: 401 }],
      [{ hang: true }],
      [],
      [call("read", { filePath: ".opencode/loopcraft.json" })],
    ];
    const chat = await begin(file("dig", dig), turns);
    await chat.say("|dig| one");
    await chat.shows(/without its requires_evidence: bash/);
    await chat.say("two");
    await chat.turnsEnded("dig", 2);
    await chat.say("three");
    await chat.shows(/the provider failed/);
    const hanging = chat.say("four");
    await until("the call hangs", () => chat.prompts().length === 4);
    await chat.abort();
    await hanging;
    await chat.shows(/the turn was interrupted/);
    await chat.say("five");
    await chat.reaches("dig", "complete");
    expect(chat.prompts().map(({ user }) => user.slice(0, 7))).toEqual([
      "one",
      "two",
      "three",
      "four",
      "five",
      "This is",
    ]);
  });
});

describe("among other sessions", () => {
  test("a subagent's message activates nothing, its tools count, and a deleted session leaves no state", async () => {
    const task = call("task", { description: "look", prompt: "|review| look", subagent_type: "general" });
    const chat = await begin(file("chief", "continue_until: tool_observed(bash)"), [[task], [bash("true")]]);
    await chat.say("|chief| go");
    await chat.reaches("chief", "complete");
    const child = chat.prompts()[1];
    // OpenCode 2 puts a line of its own first.
    expect(child.user.split("\n").at(-1)).toBe("|review| look");
    expect(child.system).not.toMatch(/CHIEF-BODY|reviewing code/);
    await chat.remove();
    await until("the state is gone", () => !chat.stored().version);
  });

  test("auto_activate reaches a loop only if the user wrote in its session first", async () => {
    const plan = [write("ARCHITECTURE.md", "# Sums\n"), call("loop_plan", { steps: [{ title: "Fix it" }] })];
    for (const writesFirst of [false, true]) {
      const place = project({ ...SUMS, ...file("always", "auto_activate: true") });
      const chat = await begin({}, writesFirst ? [["Hello."], plan] : [plan], place);
      if (writesFirst) await chat.say("Hello");
      await chat.command("loop_start", "Fix the sum");
      await chat.shows(/loop_approve/);
      expect(chat.prompts().at(-1).system.includes("ALWAYS-BODY")).toBe(writesFirst);
      await chat.command("loop_stop");
    }
  });

  test("while a loop runs, a function is injected but does not prompt, and |loop| is refused", async () => {
    const plan = [write("ARCHITECTURE.md", "# Sums\n"), call("loop_plan", { steps: [{ title: "Fix it" }] })];
    const chat = await begin(
      {},
      [[call("signal", { type: "blocked" })], plan],
      project({ ...SUMS, ...file("dig", "continue_until: tool_observed(read)") }),
    );
    await chat.say("|dig| wait");
    await chat.command("loop_start", "Fix the sum");
    await chat.shows(/loop_approve/);
    expect(chat.prompts()[1].system).toContain("DIG-BODY");
    await chat.say("|loop| sand it");
    await chat.turnsEnded("dig", 3);
    expect(await chat.shown()).toContain("refused while a /loop_start loop runs");
    await chat.command("loop_stop");
    expect(chat.prompts().filter(({ user }) => /automatic prompt|sand it/.test(user))).toEqual([]);
  });
});

describe("handlers", () => {
  test("a handler injects, emits, keeps state and hands over, and is asked for an artifact", async () => {
    const handler = `export async function onToolAfter(ctx, { tool, output }) {
      ctx.inject("SAW " + tool + " " + output.trim());
      ctx.state.set("seen", { count: 1 });
      ctx.emit("pinged");
    }
    export function onIdle(ctx) { if (ctx.query.lastMessage()?.includes("<result>")) ctx.activate("review"); }
    export const shouldContinue = (ctx) => !ctx.artifact.exists("result");`;
    const front = "handlers: h/own.js\nobserve: [{ on: pinged, when: 'state_eq(seen={\"count\":1})', inject: PINGED }]";
    const chat = await begin({ ...file("own", front), ".opencode/functions/h/own.js": handler }, [
      [bash("echo hi")],
      ["<result>42</result>"],
    ]);
    await chat.say("|own| go");
    await chat.reaches("own", "complete");
    await chat.reaches("review", "active");
    expect(chat.calls()[1].system).toMatch(/SAW bash hi\s+PINGED/);
    expect(chat.prompts()[1].user).toContain("````result");
  });

  test("one that throws, hangs or names a path is reported, and the others go on", async () => {
    const bad = `export default { onToolAfter(ctx) { ctx.artifact.write("../../../../out", "x"); }, onIdle: () => new Promise(() => {}) };`;
    const files = {
      ...file("bad", "handlers: bad.js"),
      ".opencode/functions/bad.js": bad,
      ...file("good", "continue_until: tool_observed(bash)"),
    };
    const chat = await begin(files, [[bash("echo fine")]]);
    await chat.say("|bad|good| go");
    await chat.reaches("good", "complete");
    await chat.shows(/failed in onToolAfter: .*is refused.*failed in onIdle: it did not finish/s);
    expect(chat.calls()[1].results[0]).toContain("fine");
    expect(chat.project.git("status", "--porcelain")).not.toContain("out\n");
  });
});

describe("stored state", () => {
  test("it survives a compaction and a restart, and a new schema version resets it but for the artifacts", async () => {
    const keeper = (version: number) =>
      file("keeper", `state_schema_version: ${version}\nproduces: memo\nconsumes: memo\nrequires_evidence: bash`);
    const chat = await begin({}, [[bash("true"), "<memo>KEPT</memo>"], ["<memo>SUMMARY</memo>"]], project(keeper(1)));
    await chat.say("|keeper| go");
    await chat.turnsEnded("keeper", 1);
    await chat.compact();
    expect(chat.calls().at(-1).system).not.toContain("KEEPER-BODY");
    expect((await chat.ask("after the summary")).system).toMatch(/KEEPER-BODY.*KEPT/s);
    await chat.close();
    expect((await chat.ask("|function_state|")).user).toContain("| keeper | active | — | ✅ bash |");
    await chat.close();
    chat.project.put(keeper(2));
    const reset = await chat.ask("|function_state|");
    expect(reset.user).toContain("| keeper | active | — | ❌ bash | ✅ produces:`memo`");
    expect(await chat.shown()).toContain("state_schema_version 2, so its state was reset");

    await chat.turnsEnded("keeper", 1);

    const path = `.opencode/loopcraft/functions/${chat.id}/state.json`;
    for (const [text, told] of [
      ['{"version":1,"funct', "is damaged"],
      ['{"version":2}', "newer LoopCraft"],
    ]) {
      await chat.close();
      chat.project.put({ [path]: text });
      expect((await chat.ask("|keeper| go")).system).toContain("KEEPER-BODY");
      expect(await chat.shown()).toContain(told);
      await chat.close();
      expect(chat.project.read(path)).toBe(text);
    }
  });
});

describe("|loop|", () => {
  const rounds = (chat) => chat.prompts().filter(({ user }) => user.includes("This is round"));
  async function childGoesIdle(chat) {
    const [child] = await chat.children();
    await until("the child is idle", async () => !(await chat.isBusy(child.id)));
  }

  test("each round is a child session that inherits the last answer, and the first session never gets the task", async () => {
    const chat = await begin({}, [["ONE"], ["TWO"], ["THREE"]]);
    await chat.say("|loop iterations=2| sand the table", { agent: "plan" });
    await chat.shows(/round 1 of 2.*round 2 of 2.*done after 2 rounds/s);
    await chat.reaches("loop", "complete");
    expect(await chat.children()).toMatchObject([{ agent: "plan" }, { agent: "plan" }]);
    expect(rounds(chat).map(({ user }) => /<previous_round>\n(ONE|TWO)/.test(user))).toEqual([false, true]);
    await chat.say("and now?");
    expect(chat.calls().filter(({ everything }) => everything.includes("sand the table"))).toHaveLength(2);
  });

  test("fresh rounds inherit nothing, and end when two only repeat", async () => {
    const chat = await begin({});
    await chat.say("|loop:10,fresh| sand it");
    await chat.shows(/ended after round 3: two rounds in a row/);
    expect(rounds(chat).map(({ user }) => user.includes("previous_round"))).toEqual([false, false, false]);
  });

  test.each(["/loop_stop", "|-loop|"])("%s ends a round that is under way", async (way) => {
    const chat = await begin({}, [[{ hang: true }], [{ hang: true }]]);
    void chat.say("|loop| sand it").catch(() => {});
    await until("both calls hang", () => chat.prompts().length === 2);
    if (way === "/loop_stop") await chat.command("loop_stop");
    else void chat.say(way).catch(() => {});
    await chat.reaches("loop", way === "/loop_stop" ? "complete" : "inactive");
    await childGoesIdle(chat);
    await chat.abort();
    expect(rounds(chat)).toHaveLength(1);
  });

  test("the budget ends a round in the middle of its turn", async () => {
    const endless = ({ user, round }) => (user.includes("This is round") ? bash(`echo ${round}`) : "Handed over.");
    const chat = await begin({}, endless, project(config({ budget: { enabled: true, maxCostUsd: 0.02 } })));
    await chat.say("|loop:5| sand it");
    await chat.shows(/ended in round 1: the budget is spent/);
    await chat.reaches("loop", "complete");
    await childGoesIdle(chat);
    expect(rounds(chat)).toHaveLength(1);
  });

  test("no task and bad params are refused", async () => {
    const chat = await begin({});
    await chat.say("|loop:3|");
    await chat.say("|loop:often| sand it");
    expect(await chat.shown()).toMatch(/there is no task.*not "often"/s);
    expect(rounds(chat)).toEqual([]);
  });
});

describe("the manual's examples", () => {
  const [explain, survey] = examples("guides/functions", "markdown");

  test("a first function", async () => {
    const chat = await begin({ ".opencode/functions/explain.md": explain });
    expect((await chat.ask("|explain| src/parser.ts")).system).toContain("Explain the code to a new colleague.");
    expect((await chat.ask("|explain:a manager| src/parser.ts")).system).toContain("Explain the code to a manager.");
  });

  test("a function that keeps going, and the graphs", async () => {
    const turns = [
      ["Later."],
      [bash("git grep parseDate"), "```uses\nnone\n```"],
      [call("function_graph", { focus: "state_machine" })],
    ];
    const chat = await begin({ ".opencode/functions/survey.md": survey }, turns);
    await chat.say("|survey| parseDate");
    await chat.reaches("survey", "complete");
    const drawn = await chat.ask("|function_graph focus=dependencies|");
    expect(drawn.system).toContain("reviewing code");
    expect(drawn.user).toContain('fs_survey["survey"] -->|produces| as_uses');
    expect(chat.calls().at(-1).results[0]).toContain("s_survey --> s_review: activate when artifact_exists(uses)");
  });

  test("an observer", async () => {
    const turns = [[bash("echo BUILD OK, one warning")], [bash("echo BUILD OK")]];
    const chat = await begin(
      { ".opencode/functions/green.md": examples("reference/function-reference", "markdown")[0] },
      turns,
    );
    await chat.say("|green| go");
    await chat.reaches("green", "complete");
    expect(chat.calls().map(({ system }) => system.includes("The build is good"))).toEqual([false, false, false, true]);
  });

  test("a handler in TypeScript", async () => {
    const files = {
      ...file("tidy", "handlers: handlers/tidy.ts"),
      ".opencode/functions/handlers/tidy.ts": examples("reference/function-reference", "ts")[0],
    };
    const chat = await begin(files, [[], [write("z.txt", "z")]]);
    await chat.say("|tidy| go");
    await chat.reaches("tidy", "complete");
    expect(await chat.artifact("written")).toBe("z.txt\n");
  });
});
