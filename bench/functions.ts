// What the plugin's hooks cost with five active functions among many files. Run: npx bun bench/functions.ts
// The hooks are the real ones for OpenCode 1. OpenCode's client answers at once, so its round trips are not in the figures.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { server } from "../src/opencode/v1/plugin.ts";
import { writeAll } from "../tests/rig/world.ts";

const TURNS = 300;
const sessionID = "ses_bench";

const source = (at: number) => `---
description: Function ${at}
params: { focus: speed }
produces: notes${at}
continue_until: { all: [user_confirmed] }
observe:
  - { on: tool_after, tool: bash, when_output: { contains: PASS }, set_evidence: seen, inject: Seen. }
  - { on: tool_after, capture_artifact: notes${at} }
transitions: [{ when: signal_observed(handoff), activate: [review] }]
---
${"Mind the {focus} of what you write. ".repeat(40)}
`;

const answer = (data: unknown) => async () => ({ data });
const client = () => ({
  app: { log: answer(true) },
  tui: { showToast: answer(true) },
  session: { get: answer({}), status: answer({}), messages: answer([]) },
});

async function measure(files: number) {
  const directory = mkdtempSync(join(tmpdir(), "loopcraft-bench-"));
  process.env.XDG_CONFIG_HOME = directory;
  writeAll(
    directory,
    Object.fromEntries(Array.from({ length: files }, (_, at) => [`.opencode/functions/f${at}.md`, source(at)])),
  );
  const hooks = await server({ client: client(), directory } as never, {}, true);
  const times: Record<string, number[]> = {};
  async function time(label: string, hook: string, input: object, output: object) {
    await sleep(1);
    const began = performance.now();
    await hooks[hook]({ sessionID, ...input }, output);
    times[label] = [...(times[label] ?? []), performance.now() - began];
  }
  const message = () => ({ agent: "build", model: { providerID: "p", modelID: "m" } });
  const say = (label: string, text: string) =>
    time(label, "chat.message", {}, { message: message(), parts: [{ id: "prt_1", type: "text", text }] });

  await say("first activation (reads every file)", "|f0|f1|f2|f3|f4| go");
  for (let turn = 0; turn < TURNS; turn++) {
    const call = { system: ["You are an agent."] };
    await time("system prompt", "experimental.chat.system.transform", {}, call);
    if (call.system[0].match(/<function name/g)?.length !== 5) throw new Error("five functions should be active");
    await time("after a tool", "tool.execute.after", { tool: "bash", args: { command: "make" } }, { output: "PASS" });
    await say("user's message", "and the next one");
    if (turn % 10 === 0) await say("message with a marker", "|f0| afresh");
  }
  await hooks.dispose?.();
  rmSync(directory, { recursive: true });
  const median = (all: number[]) => all.toSorted((a, b) => a - b)[all.length >> 1].toFixed(2);
  return Object.fromEntries(Object.entries(times).map(([label, all]) => [label, median(all)]));
}

await measure(20);
console.log("Median milliseconds");
console.table({ "200 files": await measure(200), "2,000 files": await measure(2000) });
