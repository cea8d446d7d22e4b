import { SIGNALS } from "../functions/run/signals.ts";
import type { FunctionsFeature } from "./functions.ts";
import { descriptions } from "./tool-texts.ts";
import { defineTool, type Tool } from "./wiring.ts";

/** `signal` and `todowrite` only answer here. The functions see these calls in `afterTool`, like any other call. */
export function functionTools(feature: FunctionsFeature): Tool[] {
  const { dir, family } = feature.wiring;
  const described = descriptions(dir);
  const named = (name: string): Pick<Tool, "name" | "description"> => ({ name, description: described[name] ?? "" });
  return [
    defineTool({
      ...named("signal"),
      // Gemini refuses an argument with no type, so declare a string. An object is accepted too.
      args: (z) => ({ type: z.enum(SIGNALS), payload: z.unknown().meta({ type: "string" }).optional() }),
      run: async ({ type }, { session }) => (await feature.load()).acknowledge(family.rootOf(session), type),
    }),
    defineTool({
      ...named("function_state"),
      args: () => ({}),
      run: async (_, { session }) => (await feature.load()).state(family.rootOf(session)),
    }),
    defineTool({
      ...named("function_graph"),
      args: (z) => ({ focus: z.enum(["dependencies", "state_machine"]).optional() }),
      run: async ({ focus = "dependencies" }, { agent }) => (await feature.load()).graph(agent, focus),
    }),
    defineTool({
      ...named("todowrite"),
      isStandIn: true,
      args: (z) => ({
        todos: z.array(
          z.object({
            content: z.string(),
            status: z.enum(["pending", "in_progress", "completed", "cancelled"]),
            priority: z.string().optional(),
          }),
        ),
      }),
      run: async ({ todos }) => JSON.stringify(todos),
    }),
  ];
}
