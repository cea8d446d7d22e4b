import { forOpenCode } from "../base/message.ts";
import type { Loop } from "../loop/loop.ts";
import type { Loaded, LoopFeature } from "./loop.ts";
import { descriptions, refusalText } from "./tool-texts.ts";
import { defineTool, type Tool } from "./wiring.ts";

export function loopTools(feature: LoopFeature): Tool[] {
  const { dir, family, sessions, host } = feature.wiring;
  const described = descriptions(dir);
  const named = (name: string): Pick<Tool, "name" | "description"> => ({ name, description: described[name] ?? "" });
  const refuse = async (why: string): Promise<never> => {
    throw new Error(await refusalText(dir, why));
  };
  const main = async (session: string): Promise<Loaded> =>
    family.rootOf(session) === session ? feature.load() : refuse("subagent");
  const within = async (session: string): Promise<Loaded & { loop: Loop }> => ({
    ...(await main(session)),
    loop: feature.loopOf(session) ?? (await refuse("no_loop")),
  });
  return [
    defineTool({
      ...named("loop_start"),
      args: (z) => ({ goal: z.string() }),
      async run({ goal }, { session }): Promise<string> {
        const { loops } = await main(session);
        const agentModel = sessions.context(session).agentModel ?? (await refuse("subagent"));
        const loop = await host.workFor(session, () => loops.start({ goal, session, agentModel, startedBy: "agent" }));
        return loop.environment.prompts("receipt", { what: "start" });
      },
    }),
    defineTool({
      ...named("loop_status"),
      args: () => ({}),
      async run(): Promise<string> {
        const { describeLoop, loops } = await feature.load();
        return forOpenCode(describeLoop(await loops.read()));
      },
    }),
    defineTool({
      ...named("loop_pause"),
      args: () => ({}),
      async run(_, { session }): Promise<string> {
        const { loop } = await within(session);
        loop.send({ type: "pause" });
        return loop.environment.prompts("receipt", { what: "pause" });
      },
    }),
    defineTool({
      ...named("loop_plan"),
      args: (z) => ({
        steps: z.array(
          z.object({
            title: z.string(),
            details: z.string().optional(),
            check: z.string().optional(),
            changes_tests: z.array(z.string()).optional(),
            verifies: z.boolean().optional(),
          }),
        ),
        baseline: z.enum(["fix", "tolerate"]).optional(),
      }),
      async run({ steps, baseline = "fix" }, { session }): Promise<string> {
        const { loop, submitPlan } = await within(session);
        return host.workFor(session, () => submitPlan(loop, { steps, baseline }));
      },
    }),
    defineTool({
      ...named("loop_report"),
      args: (z) => ({ status: z.enum(["done", "blocked"]), summary: z.string() }),
      async run(report, { session }): Promise<string> {
        const { loop, submitReport } = await within(session);
        return submitReport(loop, report);
      },
    }),
  ];
}
