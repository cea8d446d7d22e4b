import { createOpencodeClient, type OpencodeClient } from "@opencode-ai/sdk/v2/client";
import type { Reply } from "../../base/message.ts";
import { isSameFolder } from "../../base/paths.ts";
import { Problem } from "../../base/problem.ts";
import { NO_PROVIDER } from "../agents.ts";
import type { Client, Serving } from "../client.ts";
import { inlineConfig } from "../inline-config.ts";
import { marked, promptFields } from "./marks.ts";

const STRICT = { throwOnError: true } as const;

function connect(baseUrl: string, authorization: string): Client {
  const clientIn = (directory: string): OpencodeClient =>
    createOpencodeClient({ baseUrl, headers: { authorization }, directory });
  return {
    async open(dir): Promise<void> {
      await clientIn(dir).command.list({}, STRICT);
    },
    async sessionIn(dir, known): Promise<string> {
      const { config, session } = clientIn(dir);
      // With no model, a command would fail before it reached the plugin.
      if ((await config.providers({}, STRICT)).data.providers.length === 0) throw new Problem(NO_PROVIDER);
      const found = known ? (await session.get({ sessionID: known })).data : undefined;
      // A session stays in the folder that it began in, even after that folder is renamed.
      if (found && isSameFolder(dir, found.directory)) return found.id;
      return (await session.create({}, STRICT)).data.id;
    },
    // The plugin intercepts a prompt that has this mark, and its reply becomes the HTTP response.
    async send({ dir, session, agentModel }, command): Promise<Reply> {
      const parts = [{ type: "text" as const, text: command.type, ...marked({ kind: "sent", command }) }];
      const body = { ...promptFields(agentModel), sessionID: session, noReply: true, parts };
      return (await clientIn(dir).session.prompt(body, STRICT)).data as unknown as Reply;
    },
    async say({ dir, session, agentModel }, text): Promise<void> {
      const body = { ...promptFields(agentModel), sessionID: session, parts: [{ type: "text" as const, text }] };
      await clientIn(dir).session.prompt(body, STRICT);
    },
    async answer({ dir, id }, isAllowed, message): Promise<void> {
      await clientIn(dir).permission.reply({ requestID: id, reply: isAllowed ? "once" : "reject", message });
    },
    async dismiss({ dir, id }): Promise<void> {
      await clientIn(dir).question.reject({ requestID: id });
    },
    async close(dir): Promise<void> {
      await clientIn(dir).instance.dispose();
    },
  };
}

export const serving: Serving = {
  args: ["serve", "--hostname=127.0.0.1", "--port=0"],
  variables: (password, isAttended) => ({
    // Refusing one permission also refuses all other open requests. Without this setting, those would end the turn.
    OPENCODE_CONFIG_CONTENT: inlineConfig("index.js", isAttended ? {} : { continue_loop_on_deny: true }),
    OPENCODE_SERVER_USERNAME: "opencode",
    OPENCODE_SERVER_PASSWORD: password,
  }),
  address: /listening on (http:\/\/\S+)/,
  endsWithInput: false,
  connect,
};
