// A local stand-in for the UI of Stately's inspector. It keeps what it is sent in `window.got`.
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import type { Page } from "playwright-core";
import { onTestFinished } from "vitest";

export const STAND_IN = `<script>
  window.got = [];
  addEventListener("message", ({ data }) => typeof data._version === "string" && got.push(data));
  parent.postMessage({ type: "@statelyai.connected" }, "*");
</script>`;

export async function serve(answer: RequestListener) {
  const server = createServer(answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
}

export const sentTo = async (page: Page) =>
  (await page
    .frames()[1]
    ?.evaluate(() => window.got)
    .catch(() => [])) ?? [];
