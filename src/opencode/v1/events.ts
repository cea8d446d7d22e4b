import type { Event } from "@opencode-ai/sdk/v2";
import { type HostEvent, usageOf } from "../host.ts";

export function translate({ type, properties }: Event): HostEvent | undefined {
  switch (type) {
    case "session.created":
      return { type: "created", session: properties.info.id, parent: properties.info.parentID };
    case "session.updated":
      return { type: "titled", session: properties.info.id, title: properties.info.title };
    case "session.deleted":
      return { type: "deleted", session: properties.info.id };
    case "session.status":
      return { type: properties.status.type === "idle" ? "idle" : "busy", session: properties.sessionID };
    case "session.error": {
      const message = String((properties.error?.data as { message?: string })?.message);
      return properties.sessionID ? { type: "error", session: properties.sessionID, message } : undefined;
    }
    case "permission.asked": {
      const { sessionID: session, id, permission, patterns } = properties;
      const text = `permission for ${permission} (${patterns.join(", ")})`;
      return { type: "asked", about: "permission", session, id, text };
    }
    case "question.asked": {
      const { sessionID: session, id, questions } = properties;
      const text = `question: ${questions.map((each) => each.question).join(" ")}`;
      return { type: "asked", about: "question", session, id, text };
    }
    case "permission.replied": {
      const { sessionID: session, requestID: id, reply } = properties;
      return { type: reply === "reject" ? "refused" : "answered", session, id };
    }
    case "question.replied":
    case "question.rejected":
      return { type: "answered", session: properties.sessionID, id: properties.requestID };
    case "message.part.updated": {
      if (properties.part.type !== "step-finish") return undefined;
      const { sessionID: session, cost, tokens } = properties.part;
      return { type: "usage", session, ...usageOf(cost, tokens) };
    }
    default:
      return undefined;
  }
}
