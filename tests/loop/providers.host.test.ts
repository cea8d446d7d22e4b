// OpenCode's own clients of the three large providers, against stand-ins on loopback.
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { bash, call, done, GREEN, steps } from "../rig/calculator.ts";
import { type OpenCode, openSession, PLUGIN, startOpenCode } from "../rig/opencode.ts";
import { type Answer, startProviders } from "../rig/providers.ts";
import { stateIn } from "../rig/story.ts";
import { useWorld } from "../rig/use-world.ts";
import { type Files, makeProject, until } from "../rig/world.ts";

const MODELS = {
  anthropic: "anthropic/claude-sonnet-5-5",
  openai: "openai/gpt-5.5",
  google: "google/gemini-3.1-pro-preview",
};
const world = useWorld();
// These models are in OpenCode's own catalog.
delete world.env.OPENCODE_MODELS_PATH;
let [host, providers, script]: [
  OpenCode?,
  Awaited<ReturnType<typeof startProviders>>?,
  ((request) => Promise<Answer>)?,
] = [];

beforeAll(async () => {
  providers = await startProviders((request) => script(request));
  const plugin = [[PLUGIN, { checks: { test: "true" } }]];
  host = await startOpenCode(world, { ...providers.config, plugin, snapshot: false, small_model: MODELS.openai });
});
afterAll(async () => {
  await host.kill();
  providers.close();
});

type Story = { files?: Files; config?: object; count?: number; early?: (request) => unknown };

/** An agent that plans `count` steps, and writes a file in each. `early` may answer a call in its place. */
async function begin(model: string, { files, config = {}, count = 1, early }: Story = {}) {
  const project = makeProject(world, { ...GREEN, ...files, ".opencode/loopcraft.json": JSON.stringify(config) });
  const user = await openSession(host, project.dir);
  const state = () => stateIn(project);
  const requests = [];
  onTestFinished(() => user.close());
  const left: Record<string, Answer[]> = {};
  script = async (request) => {
    if (JSON.stringify(request).includes("loop_spec")) return { text: "There is nothing to test." };
    const { phase, step } = state();
    requests.push(Object.assign(request, { phase, step }));
    left[phase + step] ??=
      phase === "planning"
        ? [bash("echo Small. > ARCHITECTURE.md"), call("loop_plan", { steps: steps(count) })]
        : [bash(`echo work > ${step}.txt`), bash("true"), done()];
    return (await early?.(request)) || (phase && left[phase + step].shift()) || { text: "Done." };
  };
  const reach = (...phases: string[]) => until(`${phases}`, () => phases.includes(state().phase) && state());
  async function run(more = {}) {
    await user.command("loop_start", "Count", { model, ...more });
    await reach("awaiting_approval");
    await user.command("loop_approve", "", { model, ...more });
    return reach("done", "paused");
  }
  return { ...project, user, requests, run };
}

const failing = (times: number, fault: Answer["fault"]) => (request) =>
  request.phase === "executing" && times-- > 0 && { fault };

describe.for(Object.entries(MODELS))("%s", ([, model]) => {
  test("each call of a turn only adds to the one before, through a new ARCHITECTURE.md and a hint", async () => {
    const working = () => rig.requests.filter(({ phase }) => phase === "executing");
    const rig = await begin(model, {
      early: async () => void (working().length === 2 && (await rig.user.command("loop_hint", "Be brief", { model }))),
    });
    expect((await rig.run()).phase).toBe("done");
    for (const turn of [rig.requests.filter(({ phase }) => phase === "planning"), working()])
      for (const [index, { system, history }] of turn.slice(1).entries())
        expect([system, history.slice(0, turn[index].history.length)]).toEqual([
          turn[index].system,
          turn[index].history,
        ]);
    expect(working().map(({ history }) => history.join().includes("Be brief"))).toEqual([false, false, true, true]);
  });

  test("an overload that outlasts OpenCode's retries is waited out", async () => {
    const rig = await begin(model, { early: failing(6, "overloaded") });
    expect(await rig.run()).toMatchObject({ phase: "done", steps: [{ attempts: 1 }] });
    expect(await rig.user.shown()).toContain("overloaded. Trying again in 5 s");
  });
});

test("a spent quota pauses", async () => {
  const rig = await begin(MODELS.openai, { early: failing(Infinity, "quota") });
  expect((await rig.run()).reason).toEqual({ code: "provider", message: expect.stringContaining("quota is spent") });
});

test("an answer that the provider refuses pauses, and the reason says so", async () => {
  const rig = await begin(MODELS.anthropic, { early: failing(Infinity, "refusal") });
  expect((await rig.run()).reason).toEqual({ code: "provider", message: expect.stringContaining("content filter") });
});

test("a malformed call costs no attempt", async () => {
  const rig = await begin(MODELS.google, { early: failing(1, "malformed") });
  expect(await rig.run()).toMatchObject({ phase: "done", steps: [{ attempts: 1 }] });
});

test("a fallback model goes on, with the user's variant, until the next step", async () => {
  const rig = await begin(MODELS.openai, {
    count: 2,
    config: { models: { fallback: ["openai/gpt-5.4"] } },
    early: failing(6, "overloaded"),
  });
  expect((await rig.run({ variant: "high" })).phase).toBe("done");
  const used = rig.requests
    .filter(({ phase }) => phase === "executing")
    .map(({ step, model, body }) => `${step} ${model} ${body.reasoning.effort}`);
  expect([...new Set(used)]).toEqual(["1 gpt-5.5 high", "1 gpt-5.4 high", "2 gpt-5.5 high"]);
  expect(await rig.user.shown()).toContain("openai/gpt-5.4 goes on in place of openai/gpt-5.5");
});

test("a configured model that lacks the user's variant runs without it", async () => {
  const rig = await begin(MODELS.anthropic, { config: { models: { execute: "openai/gpt-4.1" } } });
  expect((await rig.run({ variant: "max" })).phase).toBe("done");
  expect([rig.requests.at(-1).model, rig.requests.at(-1).body.reasoning]).toEqual(["gpt-4.1", undefined]);
});

test("every argument of every tool has a type", async () => {
  const rig = await begin(MODELS.google);
  await rig.user.say("|plan| add a flag", { model: MODELS.google });
  const { tools } = rig.requests[0];
  const untyped = tools.flatMap(({ name, parameters }) =>
    Object.entries(parameters?.properties ?? {}).flatMap(([key, { type }]) => (type ? [] : `${name}.${key}`)),
  );
  expect([tools.some(({ name }) => name === "signal"), untyped]).toEqual([true, []]);
});

test("a function sees apply_patch as a write and an edit", async () => {
  const patchText =
    "*** Begin Patch\n*** Add File: notes.md\n+```\n+NOTES\n+```\n*** Update File: src/add.js\n@@\n+// sums\n*** End Patch";
  const observers =
    "  - { tool: write, capture_artifact: notes }\n  - { tool: edit, when_args: { match: { filePath: src/add.js } }, set_evidence: edited }";
  const replies = [call("apply_patch", { patchText })];
  const rig = await begin(MODELS.openai, {
    files: {
      ".opencode/functions/scribe.md": `---\nobserve:\n${observers}\ngate: { all: [tool_observed(write), evidence_met] }\nconsumes: notes\n---\nGATE-OPEN\n`,
    },
    early: () => replies.pop(),
  });
  await rig.user.say("|scribe| take notes", { model: MODELS.openai });
  expect(rig.requests.map(({ system }) => /GATE-OPEN.*NOTES/.test(system))).toEqual([false, true]);
});
