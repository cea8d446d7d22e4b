// The scripted model behind the protocols of Anthropic, OpenAI and Google, for OpenCode's own clients of them.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { ASKS_FOR_TITLE, type Reply } from "./model.ts";
import { replyIn } from "./tool-names.ts";
import { VERSION, type Version } from "./version.ts";

export type Answer = Reply & { fault?: "overloaded" | "quota" | "malformed" | "refusal" };

let serial = 0;

function anthropic(body, { text = "", tools = [], fault }: Answer) {
  const stop = tools.length ? "tool_use" : "end_turn";
  const blocks = tools.length
    ? tools.map(({ name, args }) => [
        { type: "tool_use", id: `toolu_${++serial}`, name, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(args) },
      ])
    : [
        [
          { type: "text", text: "" },
          { type: "text_delta", text },
        ],
      ];
  return [
    {
      type: "message_start",
      message: { id: `msg_${++serial}`, role: "assistant", model: body.model, usage: { input_tokens: 10 } },
    },
    ...blocks.flatMap(([content_block, delta], index) => [
      { type: "content_block_start", index, content_block },
      { type: "content_block_delta", index, delta },
      { type: "content_block_stop", index },
    ]),
    {
      type: "message_delta",
      delta: { stop_reason: fault === "refusal" ? fault : stop },
      usage: { output_tokens: 5 },
    },
    { type: "message_stop" },
  ];
}

function openai(body, { text, tools = [] }: Reply) {
  const id = `item_${++serial}`;
  const items = tools.length
    ? tools.map(({ name, args }) => ({
        type: "function_call",
        id: `fc_${++serial}`,
        call_id: `call_${serial}`,
        name,
        arguments: JSON.stringify(args),
      }))
    : [{ type: "message", id }];
  return [
    { type: "response.created", response: { id: `resp_${serial}`, created_at: 0, model: body.model } },
    ...items.flatMap((item, output_index) => [
      { type: "response.output_item.added", output_index, item },
      ...(tools.length ? [] : [{ type: "response.output_text.delta", item_id: id, delta: text }]),
      { type: "response.output_item.done", output_index, item: { ...item, status: "completed" } },
    ]),
    { type: "response.completed", response: { usage: { input_tokens: 10, output_tokens: 5 } } },
  ];
}

function google(_, { text, tools = [], fault }: Answer) {
  const parts = tools.length ? tools.map((functionCall) => ({ functionCall, thoughtSignature: "c2ln" })) : [{ text }];
  const candidate = fault
    ? { finishReason: "MALFORMED_FUNCTION_CALL" }
    : { content: { role: "model", parts }, finishReason: "STOP" };
  return [{ candidates: [candidate], usageMetadata: { promptTokenCount: 10, candidatesTokenCount: 5 } }];
}

const isSystem = ({ role }) => role === "system" || role === "developer";

/** For each protocol: its stream, its status for an overload, and a request's parts under common names. */
const PROTOCOLS = {
  anthropic: {
    events: anthropic,
    overloaded: 529,
    read: ({ system, messages, tools = [], model }) => ({ model, system, history: messages, tools }),
  },
  openai: {
    events: openai,
    overloaded: 503,
    read: ({ instructions, input, tools = [], model }) => ({
      model,
      system: [instructions, input.filter(isSystem)],
      history: input.filter((item) => !isSystem(item)),
      tools,
    }),
  },
  google: {
    events: google,
    overloaded: 503,
    read: ({ systemInstruction, contents, tools = [] }) => ({
      system: systemInstruction,
      history: contents,
      tools: tools.flatMap((each) => each.functionDeclarations),
    }),
  },
};

/** Where the cache's breakpoints stand is no part of what is cached. */
const plain = (value) => JSON.stringify(value, (key, each) => (key === "cache_control" ? undefined : each));

export async function startProviders(script: (request) => Answer | Promise<Answer>, version: Version = VERSION) {
  const server = createServer(async (incoming, response) => {
    // OpenCode 2 first asks OpenAI for a WebSocket.
    if (incoming.method !== "POST") return response.writeHead(404).end();
    const protocol = PROTOCOLS[incoming.url.split("/")[1]];
    const body = await json(incoming);
    const { system, history, ...rest } = protocol.read(body);
    const request = { ...rest, body, system: plain(system), history: history.map(plain) };
    const answer = ASKS_FOR_TITLE.test(request.system) ? { text: "A title" } : await script(request);
    const refusal = { overloaded: [protocol.overloaded, "overloaded_error"], quota: [429, "insufficient_quota"] }[
      answer.fault
    ];
    if (refusal) {
      const [status, type] = refusal;
      response.writeHead(status, { "content-type": "application/json", "retry-after-ms": "1" });
      return response.end(
        JSON.stringify({ type: "error", error: { type, code: status, status: type, message: "No." } }),
      );
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(
      protocol
        .events(body, replyIn(version, answer))
        .map((event) => `data: ${JSON.stringify(event)}\n\n`)
        .join(""),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as { port: number }).port}`;
  const names = Object.keys(PROTOCOLS);
  return {
    config: {
      enabled_providers: names,
      provider: Object.fromEntries(
        names.map((name) => [name, { options: { baseURL: `${url}/${name}`, apiKey: "none" } }]),
      ),
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
