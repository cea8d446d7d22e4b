// A scripted model that speaks OpenAI's chat protocol on loopback.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { nameIn1, replyIn } from "./tool-names.ts";
import { VERSION, type Version } from "./version.ts";

export interface Reply {
  text?: string;
  tools?: { name: string; args?: object }[];
  /** Input and output tokens. */
  usage?: [number, number];
  delayMs?: number;
  /** An HTTP error in place of an answer. */
  status?: number;
  error?: string;
  headers?: Record<string, string>;
  hang?: boolean;
}

export const ASKS_FOR_TITLE = /title generator|You name conversations/i;
const ASKS_FOR_SUMMARY_IN_2 = /You MUST summarize the conversation/;

const textOf = (message) =>
  typeof message?.content === "string" ? message.content : (message?.content ?? []).map((part) => part.text).join("\n");

/** OpenCode 2 also sends reminders of its own as the user's messages, as for the agent "plan". */
const isPrompt = (message) => message.role === "user" && !textOf(message).startsWith("<system-reminder>");

function describe(body) {
  const { messages } = body;
  const asked = messages.findLastIndex(isPrompt);
  const since = (role) => messages.slice(asked + 1).filter((message) => message.role === role);
  return {
    at: performance.now(),
    answeredAt: 0,
    body,
    model: body.model as string,
    system: messages
      .filter(({ role }) => role === "system")
      .map(textOf)
      .join("\n") as string,
    user: textOf(messages[asked]) as string,
    everything: messages.map(textOf).join("\n") as string,
    tools: (body.tools ?? []).map((tool) => nameIn1(tool.function.name)) as string[],
    /** OpenCode 1 offers no tools when it asks for a summary, and OpenCode 2 does. */
    isSummary: !body.tools?.length || ASKS_FOR_SUMMARY_IN_2.test(textOf(messages[asked])),
    /** How many calls this turn has had before. */
    round: since("assistant").length as number,
    results: since("tool").map(textOf) as string[],
  };
}
export type Request = ReturnType<typeof describe>;

export const isTesters = ({ tools }: Request) => tools.includes("loop_spec");

/** The tester of a story that is about something else. It is free, so that the story's figures are the agent's. */
export const NOTHING_TO_TEST: Reply = { text: "There is nothing to test.", usage: [0, 0] };

let calls = 0;

function stream(response, { text = "", tools = [], usage: [input, output] = [1000, 100] }: Reply) {
  const chunk = (choice, more = {}) =>
    `data: ${JSON.stringify({ id: "scripted", choices: [{ index: 0, ...choice }], ...more })}\n\n`;
  const tool_calls = tools.map(({ name, args = {} }, index) => ({
    index,
    id: `call_${++calls}`,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  }));
  const usage = { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.write(chunk({ delta: { role: "assistant", content: text, tool_calls } }));
  response.end(
    `${chunk({ delta: {}, finish_reason: tools.length > 0 ? "tool_calls" : "stop" }, { usage })}data: [DONE]\n\n`,
  );
}

/** `script` answers each request but those for a session's title. Its tool calls are given the names of `version`. `requests` lacks the tester's. */
export async function startModel(
  script: (request: Request) => Reply | string | undefined | Promise<Reply | string | undefined>,
  version: Version | (() => Version) = VERSION,
) {
  const requests: Request[] = [];
  async function answer(incoming, response) {
    const request = describe(await json(incoming));
    if (ASKS_FOR_TITLE.test(request.system)) return stream(response, { text: "A title" });
    if (!isTesters(request)) requests.push(request);
    const scripted = (await script(request)) ?? "Done.";
    // OpenCode 2 refuses a summary that has none of its headings.
    const heading = request.isSummary ? "## Objective\n" : "";
    const reply = typeof scripted === "string" ? { text: heading + scripted } : scripted;
    if (reply.hang) return;
    if (reply.delayMs) await sleep(reply.delayMs);
    if (!reply.status) stream(response, replyIn(typeof version === "function" ? version() : version, reply));
    else {
      response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
      response.end(JSON.stringify({ error: { message: reply.error ?? "scripted failure" } }));
    }
    request.answeredAt = performance.now();
  }
  const server = createServer((incoming, response) =>
    answer(incoming, response).catch((error) => response.writeHead(400).end(String(error))),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as { port: number }).port}/v1`,
    requests,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
