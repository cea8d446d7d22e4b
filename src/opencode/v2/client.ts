import { realpathSync } from "node:fs";
import { z } from "zod";
import type { Reply } from "../../base/message.ts";
import { isSameFolder } from "../../base/paths.ts";
import type { Client, Serving } from "../client.ts";
import { inlineConfig } from "../inline-config.ts";
import { RPC } from "./rpc.ts";
import { bringSettings } from "./worktree-settings.ts";

const Session = z.object({ data: z.object({ id: z.string(), location: z.object({ directory: z.string() }) }) });

const inFolder = (dir: string): string => `?${new URLSearchParams({ "location[directory]": realpathSync(dir) })}`;

// OpenCode's own client would bring the Effect library into every install, for these few routes.
function connect(address: string, authorization: string): Client {
  async function request(method: string, path: string, body?: object): Promise<unknown> {
    const headers = { authorization, "content-type": "application/json" };
    const response = await fetch(`${address}/api${path}`, { method, headers, body: body && JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok)
      throw new Error(`OpenCode answered ${response.status} to ${method} ${path}: ${text.slice(0, 500)}`);
    return text ? JSON.parse(text) : undefined;
  }
  /** Each folder's query as it was at opening. A worktree may be gone, and have no real path, when it is closed. */
  const opened = new Map<string, string>();
  return {
    // An RPC waits for the folder's plugins to start, even if no plugin has that method.
    async open(dir, options): Promise<void> {
      await bringSettings(dir, options);
      opened.set(dir, inFolder(dir));
      await request("POST", `/rpc/${RPC.id}/ready${inFolder(dir)}`, {}).catch(() => {});
    },
    async sessionIn(dir, known): Promise<string> {
      const found = known && Session.safeParse(await request("GET", `/session/${known}`).catch(() => {})).data?.data;
      if (found && isSameFolder(dir, found.location.directory)) return found.id;
      return Session.parse(await request("POST", "/session", { location: { directory: realpathSync(dir) } })).data.id;
    },
    async send({ dir, session, agentModel }, command): Promise<Reply> {
      const input = { sessionID: session, command, agentModel };
      const answer = await request("POST", `/rpc/${RPC.id}/send${inFolder(dir)}`, { input });
      return (answer as { output: Reply }).output;
    },
    async say({ session }, text): Promise<void> {
      await request("POST", `/session/${session}/prompt`, { text });
    },
    async answer({ session, id }, isAllowed, message): Promise<void> {
      const body = { decision: isAllowed ? "once" : "reject", message };
      await request("POST", `/session/${session}/permission/${id}/reply`, body);
    },
    async dismiss({ session, id }): Promise<void> {
      await request("DELETE", `/session/${session}/form/${id}`);
    },
    async close(dir): Promise<void> {
      await request("DELETE", `/debug/location${opened.get(dir) ?? inFolder(dir)}`);
    },
  };
}

export const serving: Serving = {
  args: ["serve", "--hostname=127.0.0.1", "--port=0", "--stdio"],
  variables: (password) => ({ OPENCODE_CONFIG_CONTENT: inlineConfig(), OPENCODE_PASSWORD: password }),
  address: /"url":"(http:\/\/[^"]+)"/,
  // A killed turn stays marked as running, and the user's background service would resume it. So shut down cleanly.
  endsWithInput: true,
  connect,
};
