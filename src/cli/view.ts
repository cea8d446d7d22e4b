import { once } from "node:events";
import { servePage } from "../view/server.ts";

/** Serves the page until Ctrl-C. */
export async function view(dir: string): Promise<void> {
  const page = await servePage({ dir });
  console.log(`The live page, until you press Ctrl-C:\n${page.url}`);
  await once(process, "SIGINT");
  page.close();
}
