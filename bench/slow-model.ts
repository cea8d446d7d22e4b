import { call, done, source, testOf, write } from "../tests/rig/calculator.ts";
import { isTesters, NOTHING_TO_TEST, type Reply, type Request } from "../tests/rig/model.ts";

const ANSWER_MS = 10_000;

/** A loop takes four answers to plan, and to write a function with its test. */
export function answerSlowly(request: Request): Reply {
  if (isTesters(request)) return NOTHING_TO_TEST;
  const { system, tools, round } = request;
  const name = /Working directory: .*\/(.+)/.exec(system)?.[1] ?? "";
  const calls = tools.includes("loop_plan")
    ? [write("ARCHITECTURE.md", "Small.\n"), call("loop_plan", { steps: [{ title: `Add ${name}` }] })]
    : [write(`src/${name}.js`, source(name, "a - b")), write(`test/${name}.test.js`, testOf(name, 6)), done()];
  return { delayMs: ANSWER_MS, ...(round === 0 ? { tools: calls.flatMap((each) => each.tools) } : { text: "Done." }) };
}
