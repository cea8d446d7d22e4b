// A user of OpenCode 1.
import { forOpenCode } from "../../src/base/message.ts";
import { apiOf, listen } from "./http.ts";
import type { Choice, User } from "./user.ts";

/** A message takes its model as an object, and a command takes it as text. */
function forMessage({ model, ...rest }: Choice) {
  const [providerID, modelID] = model?.split("/") ?? [];
  return model ? { ...rest, model: { providerID, modelID } } : rest;
}

export async function openSession1(url: string, dir: string): Promise<User> {
  const headers = { "x-opencode-directory": encodeURIComponent(dir) };
  const api = apiOf(url, headers);
  const { id } = await api("POST", "/session", {});
  const path = `/session/${id}`;
  const toasts: string[] = [];
  const stopListening = await listen(`${url}/event`, headers, ({ type, properties }) => {
    if (type === "tui.toast.show") toasts.push(properties.message);
  });
  async function answer(kind: "permission" | "question", verb: string, body: object) {
    const [open] = await api("GET", `/${kind}`);
    return api("POST", `/${kind}/${open.id}/${verb}`, body);
  }
  return {
    id,
    api,
    toasts,
    say: (text, choice = {}) =>
      api("POST", `${path}/message`, { parts: [{ type: "text", text }], ...forMessage(choice) }),
    async command(command, args = "", choice = {}) {
      const reply = await api("POST", `${path}/command`, { command, arguments: args, ...choice });
      return { text: forOpenCode(reply), refused: reply.outcome === "refused" };
    },
    async shown() {
      const parts = (await api("GET", `${path}/message`)).flatMap((message) => message.parts);
      const texts = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text);
      return [...texts, ...toasts].join("\n");
    },
    abort: () => api("POST", `${path}/abort`),
    compact: () => api("POST", `${path}/summarize`, { providerID: "scripted", modelID: "one" }),
    info: () => api("GET", path),
    update: (changes) => api("PATCH", path, changes),
    remove: () => api("DELETE", path),
    children: () => api("GET", `${path}/children`),
    isBusy: async (session) => session in (await api("GET", "/session/status")),
    rejectPermission: () => answer("permission", "reply", { reply: "reject" }),
    answerQuestion: (label) => answer("question", "reply", { answers: [[label]] }),
    dismissQuestion: () => answer("question", "reject", {}),
    async close() {
      stopListening();
      await api("POST", "/instance/dispose").catch(() => {});
    },
  };
}
