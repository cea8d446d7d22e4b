import { join } from "node:path";
import type { z } from "zod";
import { FILES, readText } from "../base/files.ts";
import { forOpenCode } from "../base/message.ts";
import { shipped } from "../base/package.ts";
import { SIGNALS } from "../functions/run/tool-names.ts";
import type { Loop } from "../loop/loop.ts";
import type { Instance } from "./instance.ts";
import type { LoadedEngine } from "./loop.ts";
import { refusalText } from "./refusal.ts";

interface ToolCode<Shape extends z.ZodRawShape = z.ZodRawShape> {
  /** OpenCode 1 loses parts of a schema that another copy of zod made, so the adapter says which zod to use. */
  args(zod: typeof z): Shape;
  /** The tool is added only if OpenCode has no tool of this name. */
  isStandIn?: boolean;
  /** Returns the answer for the model, or throws the reason for a refusal. */
  run(args: z.output<z.ZodObject<Shape>>, caller: { session: string; agent: string }): Promise<string>;
}

/** A tool for the model. */
export type Tool = ToolCode & { name: string; description: string };

/** Infers the type of `run`'s arguments from `args`. */
const tool = <Shape extends z.ZodRawShape>(code: ToolCode<Shape>): ToolCode => code;

/** `signal` and `todowrite` only answer here. The functions see these calls in `afterTool`, like any other call. */
const functionTools = ({ functions, wiring: { family } }: Instance): Record<string, ToolCode> => ({
  signal: tool({
    // Gemini refuses an argument with no type, so declare a string. An object is accepted too.
    args: (z) => ({ type: z.enum(SIGNALS), payload: z.unknown().meta({ type: "string" }).optional() }),
    run: async ({ type }, { session }) => (await functions.load()).acknowledge(family.rootOf(session), type),
  }),
  function_state: tool({
    args: () => ({}),
    run: async (_, { session }) => (await functions.load()).state(family.rootOf(session)),
  }),
  function_graph: tool({
    args: (z) => ({ focus: z.enum(["dependencies", "state_machine"]).optional() }),
    run: async ({ focus = "dependencies" }, { agent }) => (await functions.load()).graph(agent, focus),
  }),
  todowrite: tool({
    isStandIn: true,
    args(z) {
      const status = z.enum(["pending", "in_progress", "completed", "cancelled"]);
      return { todos: z.array(z.object({ content: z.string(), status, priority: z.string().optional() })) };
    },
    run: async ({ todos }) => JSON.stringify(todos),
  }),
});

function loopTools({ loop: feature, wiring: { dir, family, sessions, host } }: Instance): Record<string, ToolCode> {
  const refuse = async (why: string): Promise<never> => {
    throw new Error(await refusalText(dir, why));
  };
  const requireMainSession = async (session: string): Promise<LoadedEngine> =>
    family.rootOf(session) === session ? feature.load() : refuse("subagent");
  const requireLoop = async (session: string): Promise<LoadedEngine & { loop: Loop }> => ({
    ...(await requireMainSession(session)),
    loop: feature.loopOf(session) ?? (await refuse("no_loop")),
  });
  return {
    loop_start: tool({
      args: (z) => ({ goal: z.string() }),
      async run({ goal }, { session }): Promise<string> {
        const { loops } = await requireMainSession(session);
        const agentModel = sessions.context(session).agentModel ?? (await refuse("subagent"));
        const loop = await host.workFor(session, () => loops.start({ goal, session, agentModel, startedBy: "agent" }));
        return loop.environment.prompts("receipt", { what: "start" });
      },
    }),
    loop_status: tool({
      args: () => ({}),
      async run(): Promise<string> {
        const { describeLoop, loops } = await feature.load();
        return forOpenCode(describeLoop(await loops.read()));
      },
    }),
    loop_pause: tool({
      args: () => ({}),
      async run(_, { session }): Promise<string> {
        const { loop } = await requireLoop(session);
        loop.send({ type: "pause" });
        return loop.environment.prompts("receipt", { what: "pause" });
      },
    }),
    loop_spec: tool({
      args: (z) => ({
        requirements: z.array(
          z.object({ text: z.string(), quote: z.string(), tests: z.array(z.string()), keeps: z.boolean().optional() }),
        ),
        files: z.array(z.object({ path: z.string(), content: z.string().optional() })),
        command: z.string(),
        assumptions: z.array(z.string()).optional(),
      }),
      async run(given, { session }): Promise<string> {
        const { submitSpec } = await feature.load();
        return submitSpec(feature.loopOf(session) ?? (await refuse("no_loop")), session, given);
      },
    }),
    loop_plan: tool({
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
        assumptions: z.array(z.string()).optional(),
      }),
      async run({ steps, baseline = "fix", assumptions }, { session }): Promise<string> {
        const { loop, submitPlan } = await requireLoop(session);
        return host.workFor(session, () => submitPlan(loop, { steps, baseline, assumptions }));
      },
    }),
    loop_stop_servers: tool({
      args: () => ({}),
      async run(_, { session }): Promise<string> {
        const { loop, stopServers } = await requireLoop(session);
        return stopServers(loop);
      },
    }),
    loop_restore: tool({
      args: (z) => ({ paths: z.array(z.string()) }),
      async run({ paths }, { session }): Promise<string> {
        const { loop, restoreFiles } = await requireLoop(session);
        return host.workFor(session, () => restoreFiles(loop, paths));
      },
    }),
    loop_report: tool({
      args: (z) => ({
        status: z.enum(["done", "blocked"]),
        summary: z.string(),
        assumptions: z.array(z.string()).optional(),
      }),
      async run(report, { session }): Promise<string> {
        const { loop, submitReport } = await requireLoop(session);
        return submitReport(loop, report);
      },
    }),
  };
}

/** `prompts/tools.md` has a line for each tool's description. It is not a template, to keep start-up fast. */
export function toolsOf(instance: Instance): Tool[] {
  const files = [shipped("prompts", "tools.md"), join(instance.wiring.dir, FILES.prompts, "tools.md")];
  const lines = files.flatMap((file) => [...(readText(file) ?? "").matchAll(/^(\w+): (.+)$/gm)]);
  const descriptions = new Map(lines.map(([, name, description]) => [name, description]));
  const all = Object.entries({ ...functionTools(instance), ...loopTools(instance) });
  return all.map(([name, code]) => ({ ...code, name, description: descriptions.get(name) ?? "" }));
}
