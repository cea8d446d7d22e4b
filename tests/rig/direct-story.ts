// A story on the direct rig. This file plays OpenCode's part in a turn: it asks the agent, and runs the agent's tools.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import {
  act,
  agentEnvironment,
  restoreFiles,
  shellPrefix,
  submitPlan,
  submitReport,
  submitSpec,
  systemText,
} from "../../src/commands/index.ts";
import type { Loop } from "../../src/loop/loop.ts";
import { onScriptedHost } from "./direct.ts";
import { NOTHING_TO_TEST, type Request } from "./model.ts";
import { agentFor, movesIn, projectFor, type Story, stateIn } from "./story.ts";
import { useWorld } from "./use-world.ts";
import type { Project } from "./world.ts";

const run = promisify(execFile);

const toolsOf = (project: Project, loop: Loop, signal: AbortSignal) => ({
  write: ({ filePath, content }) => project.put({ [filePath]: content }),
  async bash({ command }) {
    const env = { ...project.env, ...agentEnvironment(loop) };
    const confined = `exec ${shellPrefix(loop, env) ?? ""} bash -c "$0"`;
    const { stdout, stderr } = await run("sh", ["-c", confined, command], { cwd: project.dir, env, signal }).catch(
      (failure) => failure,
    );
    return stdout + stderr;
  },
  read: ({ filePath }) => project.read(filePath),
  loop_spec: (spec) => submitSpec(loop, "tester", spec),
  loop_plan: ({ baseline = "fix", ...plan }) => submitPlan(loop, { ...plan, baseline }),
  loop_restore: ({ paths }) => restoreFiles(loop, paths),
  loop_report: (report) => submitReport(loop, report),
});

/** Gives what the agent is told: the tool's output, or why it was refused. */
async function useTool(project: Project, loop: Loop, signal: AbortSignal, { name, args }): Promise<string> {
  const tool = toolsOf(project, loop, signal)[name];
  if (!tool) throw new Error(`The direct rig has no tool ${name}. Run this story on OpenCode.`);
  const files = name === "write" ? [args.filePath] : [];
  const refusal = await act(loop, { tool: name, files, command: args.command, readsOnly: /^loop_|^read$/.test(name) });
  try {
    return refusal ?? (await tool(args)) ?? "";
  } catch (error) {
    return error.message;
  }
}

/** What the scripted model's default reply costs on OpenCode. */
const USAGE = { tokens: 1100, costUsd: 0.0045 };

/** The direct rig, with a story's agent. */
export function hostWith(project: Project, agent: Pick<ReturnType<typeof agentFor>, "answer">) {
  const host = onScriptedHost(project, async (session, prompt, signal) => {
    const { loop } = host.loops;
    const isTesters = session === "tester";
    const system = isTesters ? "" : systemText(loop);
    const tools = isTesters ? ["loop_spec"] : [];
    const results = [] as string[];
    const everything = () => [system, prompt.text, ...results].join("\n");
    for (let round = 0; !signal.aborted; round++) {
      const request = { system, tools, user: prompt.text, everything: everything(), round, results: [...results] };
      const reply = (await agent.answer(request as Request)) ?? "Done.";
      if (typeof reply !== "string" && reply.hang) return new Promise(() => {});
      if (typeof reply !== "string" && reply.status) return { kind: "failed", text: `HTTP ${reply.status}` };
      if (reply === NOTHING_TO_TEST) return reply;
      loop.send({ type: "usage", ours: true, isTesters, ...USAGE });
      if (typeof reply === "string") return { text: reply };
      for (const call of reply.tools) results.push(await useTool(project, loop, signal, call));
    }
    return { kind: "aborted" };
  });
  return host;
}

/** Gives the way to begin a story in a project of its own. */
export function useDirect() {
  const world = useWorld();
  async function begin(story: Story = {}) {
    const project = await projectFor(world, story);
    const agent = agentFor(() => stateIn(project), story);
    const host = hostWith(project, agent);
    const user = {
      async command(name: string, args?: string) {
        const reply = await host.command(name.replace("loop_", ""), args);
        host.seen.shown.push(reply.text);
        return reply;
      },
      shown: async () => host.seen.shown.join("\n"),
    };
    onTestFinished(() => host.loops.loop?.close());
    const { attempts, turns, testersTurns } = agent;
    return { ...project, ...movesIn(project, () => user), world, host, attempts, turns, testersTurns };
  }
  return Object.assign(begin, { world });
}
