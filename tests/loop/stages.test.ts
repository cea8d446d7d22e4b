// The user's own stages, from .opencode/stages/.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { Change } from "../../src/verify/stage.ts";
import { parseStageFile, readStageFiles } from "../../src/verify/stages/stage-files.ts";
import { userStage } from "../../src/verify/stages/user.ts";
import { direct } from "../rig/direct.ts";
import { stateIn, stepCommits } from "../rig/story.ts";
import { useWorld } from "../rig/use-world.ts";
import { type Files, makeProject, SIGNALS } from "../rig/world.ts";

const world = useWorld();
const CHANGELOG =
  'files: src/**\nrun: grep -qx CHANGELOG.md "$LOOPCRAFT_FILES" || { echo "No entry for $LOOPCRAFT_STEP"; exit 1; }';

const stagesOf = (stages: Files) =>
  Object.fromEntries(Object.entries(stages).map(([name, text]) => [`.opencode/stages/${name}.md`, text]));
const head = (keys: string, body = "") => `---\n${keys}\n---\n${body}`;

/** `work` has each turn's files or deeds, by step. A turn past those changes nothing. */
async function finish(stages: Files, work, { config = {}, reviews = [], steps = work.length } = {}) {
  const settings = { autoApprove: true, checks: { test: "true" }, ...config };
  const project = makeProject(world, { ...stagesOf(stages), ".opencode/loopcraft.json": JSON.stringify(settings) });
  const plan = Array.from({ length: steps }, (_, index) => ({ title: `Step ${index + 1}` }));
  const rig = direct(project, plan, ({ role, step }) => {
    if (role === "review") return reviews.shift() ?? { text: "VERDICT: PASS" };
    const turn = role === "work" ? (work[step - 1]?.shift() ?? {}) : {};
    return typeof turn === "function" ? turn(project) : project.put(turn);
  });
  async function answer(command: string, args?: string) {
    await rig.type(command, args);
    await rig.rest();
    return stateIn(project);
  }
  return { ...project, ...rig, answer, state: await answer("start", "Work"), turns: () => rig.seen.prompts.slice(1) };
}

describe("a command", () => {
  test("sends its output to the agent, for the steps that touch its files", async () => {
    const rig = await finish({ changelog: head(CHANGELOG, "Add a line.") }, [
      [{ README: "" }],
      [{ "src/a": "" }, { "CHANGELOG.md": "a\n" }],
    ]);
    expect([rig.state.phase, rig.state.steps.map(({ attempts }) => attempts)]).toEqual(["done", [1, 2]]);
    expect(rig.turns()[2]).toMatch(/\[changelog\][\s\S]*No entry for Step 2[\s\S]*To do: Add a line/);
    expect(rig.seen.shown.join("\n")).toContain("Your stage changelog, at each step, for src/**: grep -qx");
  });

  test("can be accepted when it still fails, whatever it prints the next time", async () => {
    const rig = await finish(
      { noisy: head("run: head -c9 /dev/urandom | base64 | tr -d 0-9; exit 1") },
      [[{ a: "" }]],
      { config: { maxAttempts: 2 } },
    );
    expect(rig.state.phase).toBe("paused");
    expect([(await rig.answer("approve")).phase, stepCommits(rig)]).toEqual(["done", [1]]);
  });

  test("with on_fail doubt is asked about once, runs once on the same files, and is then a flag", async () => {
    const rig = await finish({ size: head("run: echo >> ../ran; exit 1\non_fail: doubt") }, [[{ a: "" }]], {
      config: { ...SIGNALS, onDoubt: "flag" },
    });
    expect([rig.state.flags.map(({ rule }) => rule), rig.turns().length, rig.read("../ran")]).toEqual([
      ["size"],
      2,
      "\n",
    ]);
  });

  test("that cannot start pauses the loop, at no attempt", async () => {
    const rig = await finish({ lint: head("run: no-such-linter") }, [[{ a: "" }]]);
    expect([rig.state.reason, rig.turns().length]).toEqual([
      { code: "check", message: expect.stringContaining("no-such-linter") },
      1,
    ]);
  });

  test("at the end sees the whole change, and the agent gets one step to meet it", async () => {
    const work = [[{ "src/a": "" }], [{ README: "" }], [{ "CHANGELOG.md": "a\n" }]];
    const rig = await finish({ changelog: head(`at: end\n${CHANGELOG}`) }, work, { steps: 2 });
    expect([rig.state.phase, rig.git("log", "-1", "--format=%s"), rig.turns().length]).toEqual([
      "done",
      "Pass the stage changelog",
      3,
    ]);
  });

  test("at the end pauses if the agent then changes nothing, and leaves no step behind", async () => {
    const rig = await finish({ changelog: head(`at: end\n${CHANGELOG}`) }, [[{ "src/a": "" }]]);
    expect([rig.state.reason.message, rig.state.steps.length, rig.turns().length]).toEqual([
      expect.stringContaining("[changelog]"),
      1,
      2,
    ]);
    await rig.answer("approve");
    expect(await rig.type("status")).toMatch(/is done[\s\S]*Accepted by you: \[changelog\]/);
  });
});

test("all that fails at the end is in one pause, and one approval accepts it", async () => {
  const late = (name: string) => `test "$LOOPCRAFT_STEP" != Work || { echo ${name}-FAILS; exit 1; }`;
  const rig = await finish({ own: head(`at: end\nrun: ${late("OWN")}`) }, [[{ a: "" }]], {
    config: { checks: { one: late("ONE"), two: late("TWO") } },
  });
  expect(rig.state.reason.message.match(/^ *\w+-FAILS/gm).map((line) => line.trim())).toEqual([
    "ONE-FAILS",
    "TWO-FAILS",
    "OWN-FAILS",
  ]);
  expect([(await rig.answer("approve")).phase, rig.turns().length]).toEqual(["done", 1]);
});

test("a reviewer sees only its files, with its own model, and falls back like any turn", async () => {
  const stage = head("files: *.sql\nmodel: big/one", "Look for a lost index.");
  const reviews = [{ kind: "rate_limited" }, { text: "- No index.\nVERDICT: FAIL" }];
  const work = [[{ README: "" }], [{ "db/a.sql": "SQL\n", other: "OTHER\n" }, { "db/a.sql": "INDEX\n" }]];
  const rig = await finish({ schema: stage }, work, { reviews, config: { models: { fallback: "small/two" } } });
  const asked = rig.turns().filter((text) => text.includes("lost index"));
  expect([rig.state.phase, asked.length, asked.some((text) => text.includes("OTHER"))]).toEqual(["done", 3, false]);
  expect([asked[2], rig.turns().at(-2)]).toEqual([
    expect.stringMatching(/\+INDEX[\s\S]*- No index/),
    expect.stringContaining("[schema]"),
  ]);
  expect(rig.seen.shown.join("\n")).toContain("small/two goes on in place of big/one");
});

test("a sign-off is a flag even where doubts pause, asks the agent nothing, and stands for the same change", async () => {
  const rig = await finish({ owner: head("files: [src, '!src/docs']\nsign_off: true") }, [
    [{ "src/docs/a": "" }],
    [{ "src/a": "A\n" }, { "src/a": "A\n" }, { "src/a": "B\n" }],
  ]);
  expect([rig.state.phase, rig.state.flags.map(({ step, rule }) => [step, rule]), rig.turns().length]).toEqual([
    "done",
    [[2, "owner"]],
    2,
  ]);
  await rig.answer("approve");
  for (const flags of [0, 1]) {
    await rig.answer("rollback");
    expect((await rig.answer("resume")).flags).toHaveLength(flags);
  }
});

test("the agent can neither remove a stage nor add one, and the user's new stage is approved and run", async () => {
  const tamper = (project) => {
    rmSync(join(project.dir, ".opencode/stages/never.md"));
    project.put({ ...stagesOf({ mine: head("run: touch ../ran") }), a: "" });
  };
  const rig = await finish({ never: head("run: exit 1") }, [[tamper]], { config: SIGNALS });
  expect([rig.state.reason.code, rig.git("status", "--porcelain"), rig.read("../ran")]).toEqual([
    "finding",
    "?? a",
    undefined,
  ]);
  rig.put(stagesOf({ never: head("run: true"), new: head("run: touch ../ran") }));
  expect((await rig.answer("resume")).phase).toBe("awaiting_approval");
  expect([(await rig.answer("approve")).phase, rig.read("../ran")]).toEqual(["done", ""]);
});

describe("a stage's file", () => {
  const CLEAN = head('files: ["*.sql", "db/**"]\nat: end\nrun: "true"\non_fail: doubt', "Why.");

  test.for([
    head("files: [*.sql, db/**]\nat: end\nrun: true\non_fail: doubt", "Why."),
    head("Files: *.sql, db/** # both\nAT: End\nrun: true\nOn_Fail: Doubt\nsign_off: no", "\nWhy.\n\n"),
    `\n${head("# A comment\nfiles:\n- *.sql\n\n- db/**\nat: end\nrun: |\n  true\non_fail: doubt", "Why.")}`,
  ])("reads the same however it was typed: %j", (text) =>
    expect(parseStageFile("DB.MD", text)).toEqual(parseStageFile("db.md", CLEAN)),
  );

  test("may have a BOM and CRLF, and a README beside it is no stage", () => {
    const project = makeProject(
      world,
      stagesOf({ db: `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`, README: "Our stages." }),
    );
    expect(readStageFiles(project.dir)).toEqual([parseStageFile("db.md", CLEAN)]);
  });

  test.for([
    [head("files: src/**\nrnu: exit 1"), /x\.md:3: unknown key "rnu"/],
    [head("run: lint\nsign_off: true"), /x\.md:3: "run" and "sign_off" belong to different kinds/],
    [head("model: a/b\nrun: lint"), /x\.md:2: "run" and "model"/],
    [head("at: start", "Look."), /x\.md:2: at: .*"step"\|"end"/],
    [head("files:", "Look."), /x\.md:2: files.*expected a glob/],
    [head("run: [ -f x ]"), /x\.md:2: run: expected a command. Put it in quotes/],
    [head("files: src/**"), /x\.md:1: this stage does nothing/],
    ["run: lint\n", /x\.md:1: the keys must stand between/],
  ])("is refused by its line: %j", ([text, message]) => expect(() => parseStageFile("x.md", text)).toThrow(message));

  test("that is wrong is refused before any turn", async () => {
    const rig = direct(makeProject(world, stagesOf({ lint: head("rnu: exit 1") })), [], () => {});
    expect([await rig.command("start", "Work"), rig.seen.prompts]).toEqual([
      { refused: true, text: expect.stringContaining("lint.md:2") },
      [],
    ]);
  });
});

test.for<[string, string, boolean]>([
  [".", "app/src/a.js", true],
  ["./", "app/src/a.js", true],
  [".", "other/a.js", false],
  ["..", "other/a.js", true],
  ["src/", "app/src/a.js", true],
  ["docs", "app/src/a.js", false],
])("in the project app/, whether a stage for `%s` covers %s is %s", ([files, path, isDue]) => {
  const stage = userStage(parseStageFile("a.md", `---\nfiles: ${files}\nsign_off: true\n---\n`));
  expect(stage.isDue({ at: "step", prefix: "app/", paths: [path] } as Change)).toBe(isDue);
});
