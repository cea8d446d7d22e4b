// A user of OpenCode 2.
import { apiOf, listen } from "./http.ts";
import type { Choice, User } from "./user.ts";
import { until } from "./world.ts";

/** The server of OpenCode 2 always wants one. */
export const PASSWORD = "made-up";

const HEADERS = { authorization: `Basic ${btoa(`opencode:${PASSWORD}`)}` };
const PAGE = 200;

type Api = ReturnType<typeof apiOf>;

/** The session's messages, and then what waits in its inbox for the next turn. The TUI shows both. */
async function messagesOf(api: Api, path: string) {
  // The inbox is read first, so that no note can slip between the two.
  const { data: inbox } = await api("GET", `${path}/inbox`);
  const stored = [];
  for (let query = "order=asc"; query; ) {
    const { data, cursor } = await api("GET", `${path}/message?limit=${PAGE}&${query}`);
    stored.push(...data);
    query = data.length === PAGE && cursor.next && `cursor=${encodeURIComponent(cursor.next)}`;
  }
  const waiting = inbox.filter(({ id }) => !stored.some((message) => message.id === id));
  return [...stored, ...waiting.map(({ id, type, payload }) => ({ ...payload, id, type }))];
}

function shownOf(message): string[] {
  if (message.type === "user") return [message.text];
  if (message.type === "synthetic") return message.description ? [message.description] : [];
  if (message.type !== "assistant") return [];
  return message.content.filter(({ type }) => type === "text").map(({ text }) => text);
}

/** The agent and the model belong to the session, so a choice lasts. */
async function choose(api: Api, path: string, { agent, model, variant }: Choice) {
  if (agent) await api("POST", `${path}/agent`, { agent });
  if (!model) return;
  const [providerID, id] = model.split("/");
  await api("POST", `${path}/model`, { model: { providerID, id, variant } });
}

export async function openSession2(url: string, dir: string): Promise<User> {
  const api = apiOf(url, HEADERS);
  const get = async (route: string) => (await api("GET", route)).data;
  const location = `location[directory]=${encodeURIComponent(dir)}`;
  const create = async () => (await api("POST", "/api/session", { location: { directory: dir } })).data.id as string;
  // Events are unheard until the folder's plugins have started. An RPC waits for that, even an unknown one.
  await api("POST", `/api/rpc/tests/ready?${location}`, {}).catch(() => {});
  const id = await create();
  const path = `/api/session/${id}`;

  const [toasts, variants, created]: string[][] = [[], [], []];
  const stopListening = await listen(`${url}/api/event`, HEADERS, ({ type, data }) => {
    if (type === "session.created") created.push(data.sessionID);
    if (type !== "rpc.loopcraft.toast") return;
    toasts.push(data.message);
    variants.push(data.variant);
  });

  /** Events come in order, so all earlier ones have come once a new one has. */
  async function catchUpWithEvents() {
    const marker = await create();
    await until("the events have come", () => created.includes(marker));
    await api("DELETE", `/api/session/${marker}`);
  }

  const replies = async () => (await messagesOf(api, path)).filter(({ metadata }) => metadata?.loopcraft?.outcome);
  const wait = () => api("POST", `/api/experimental/session/${id}/wait`);
  const openForm = async () => (await get(`${path}/form`))[0];

  return {
    id,
    api,
    toasts,
    async say(text, choice = {}) {
      await choose(api, path, choice);
      await api("POST", `${path}/prompt`, { text });
      await wait();
    },
    /** The reply is a note, or a toast in a busy session. An empty reply is neither. */
    async command(name, args = "", choice = {}) {
      await choose(api, path, choice);
      const earlier = (await replies()).map((reply) => reply.id);
      const earlierToasts = toasts.length;
      await api("POST", `${path}/command`, { name, text: args });
      const note = (await replies()).find((reply) => !earlier.includes(reply.id));
      if (note) return { text: note.description, refused: note.metadata.loopcraft.outcome === "refused" };
      await catchUpWithEvents();
      // The loop may warn of something else at the same moment, but not after a refusal.
      const kinds = variants.slice(earlierToasts);
      const refused = kinds.length > 0 && kinds.every((variant) => variant === "warning");
      return { text: toasts.slice(earlierToasts).join("\n"), refused };
    },
    shown: async () => [...(await messagesOf(api, path)).flatMap(shownOf), ...toasts].join("\n"),
    abort: () => api("POST", `${path}/interrupt`),
    compact: () => api("POST", `${path}/compact`, {}).then(wait),
    info: () => get(path),
    update: (changes) => api("PATCH", path, changes),
    remove: () => api("DELETE", path),
    children: () => get(`/api/session?parentID=${id}`),
    isBusy: async (session) => session in (await get("/api/session/active")),
    async rejectPermission() {
      const [open] = await get(`${path}/permission`);
      return api("POST", `${path}/permission/${open.id}/reply`, { decision: "reject" });
    },
    async answerQuestion(label) {
      const form = await openForm();
      return api("POST", `${path}/form/${form.id}/reply`, { answer: { [form.fields[0].key]: label } });
    },
    dismissQuestion: async () => api("DELETE", `${path}/form/${(await openForm()).id}`),
    async close() {
      stopListening();
      await api("DELETE", `/api/debug/location?${location}`).catch(() => {});
    },
  };
}
