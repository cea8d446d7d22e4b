import type { Page } from "../view/server.ts";
import type { Instance } from "./instance.ts";
import type { Call } from "./wiring.ts";

/** The page of `/loop_inspect`. Its code is loaded, and its server started, at the first use. */
export class LivePage {
  private page?: Promise<Page>;

  constructor(private readonly instance: Instance) {}

  async show(call: Call): Promise<string> {
    const { sessions } = this.instance.wiring;
    this.page ??= this.serve(call).catch((error) => {
      this.page = undefined;
      throw error;
    });
    const text = `The live page, for as long as this OpenCode runs:\n${(await this.page).url}`;
    // In a busy session the reply is a toast, which fades. So also post the address as a note.
    if (sessions.is(call.session, "ours")) sessions.tell(call.session, text, call.agentModel);
    return text;
  }

  async close(): Promise<void> {
    (await this.page)?.close();
  }

  private async serve(call: Call): Promise<Page> {
    const { instance } = this;
    const { dir, options, host, sessions } = instance.wiring;
    const { servePage } = await import("../view/server.ts");
    const running = { sessions, functions: await instance.functions.load() };
    const project = { dir, options, running, onRequest: (): void => host.touch(call.session) };
    return servePage(project, async (where, command) => (await instance.backgroundLoops()).send(where, command, call));
  }
}
