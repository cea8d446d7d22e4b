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
export default { id: "floor", server };
