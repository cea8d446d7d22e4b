// The least that a looping plugin can do: prompt again at each idle, in a session whose user wrote "again".
const looping = new Set();

const server = async ({ client }) => ({
  "chat.message": async ({ sessionID }, { parts }) => void (parts[0]?.text === "again" && looping.add(sessionID)),
  async event({ event: { type, properties } }) {
    if (type !== "session.idle" || !looping.has(properties.sessionID)) return;
    await client.session.promptAsync({
      path: { id: properties.sessionID },
      body: { parts: [{ type: "text", text: "Go on." }] },
    });
  },
});

async function promptAtIdle({ event, session }, signal) {
  for await (const { data } of event.subscribe({ types: ["session.execution.succeeded"], signal }))
    if (looping.has(data.sessionID)) await session.prompt({ sessionID: data.sessionID, text: "Go on." });
}

async function setup(context) {
  const closing = new AbortController();
  await context.session.hook("prompt", ({ sessionID, prompt }) => {
    if (prompt.text === "again") looping.add(sessionID);
  });
  promptAtIdle(context, closing.signal).catch(() => {});
  return () => closing.abort();
}

export default { id: "floor", server, setup };
