import { filesOfPatch } from "../../base/patch.ts";
import { orNothing } from "../../base/problem.ts";
import type { ToolEvent } from "../handler-api.ts";
import { CHANGING_TOOLS, invalidateResults } from "./evidence.ts";
import { callHandler } from "./handler-context.ts";
import { capturedNames, captureFromText, observe, recordTool } from "./observers.ts";
import type { Roster } from "./roster.ts";

/** The payload is declared as text, and is often JSON. */
function withPayload(call: ToolEvent): ToolEvent {
  const { payload } = call.args;
  if (call.tool !== "signal" || typeof payload !== "string" || !/^\s*[[{]/.test(payload)) return call;
  return orNothing(() => ({ ...call, args: { ...call.args, payload: JSON.parse(payload) } })) ?? call;
}

export async function hearTool(roster: Roster, made: ToolEvent, inChild: boolean): Promise<void> {
  const call = withPayload(made);
  // OpenAI's models have this one tool in place of `write` and `edit`.
  const patched = call.tool === "apply_patch" ? filesOfPatch(call.args.patchText) : [];
  const common = { on: "tool_after", output: call.output, inChild };
  const events = [call, ...patched].map(({ tool, args }) => ({ ...common, tool: tool.toLowerCase(), args }));
  const runs = roster.running();
  for (const run of runs) {
    if (CHANGING_TOOLS.includes(call.tool)) invalidateResults(run);
    for (const event of events) {
      recordTool(run, event);
      observe(run, event);
    }
  }
  for (const run of runs) await callHandler(roster, run, "onToolAfter", call);
  roster.evaluate();
}

/** Records the end of a turn in each function. The continuation's chart decides what happens next. */
export async function closeTurn(roster: Roster): Promise<void> {
  const runs = roster.running();
  for (const run of runs) {
    captureFromText(run, capturedNames(run, roster.library.produced));
    run.learn({ turns: run.memory.turns + 1 });
  }
  for (const run of runs) await callHandler(roster, run, "onIdle");
  roster.evaluate();
  for (const run of roster.running().filter((each) => each.is("active") && !each.definition.continue_until)) {
    const answer = await callHandler(roster, run, "shouldContinue");
    run.learn({ shouldContinue: answer === undefined ? undefined : Boolean(answer) });
  }
  roster.sessionStore.said = [];
  roster.evaluate();
}
