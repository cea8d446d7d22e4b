import { existsSync } from "node:fs";
import { join } from "node:path";
import { FILES } from "../base/files.ts";
import { messageOf } from "../base/problem.ts";
import type { Page } from "../view/server.ts";
import type { BackgroundFeature } from "./background.ts";
import type { FunctionsFeature } from "./functions.ts";
import type { LoopFeature } from "./loop.ts";
import type { Sidebar } from "./sidebar.ts";
import type { Call, Feature, SlashCommand, Wiring } from "./wiring.ts";

/** `/loop_inspect` and the sidebar. The code for each is loaded at its first use. */
export class ViewFeature implements Feature {
  readonly commands: Record<string, SlashCommand>;
  private page?: Promise<Page>;
  private sidebar?: Promise<Sidebar>;
  private readonly followed = new Set<object>();

  constructor(
    private readonly wiring: Wiring,
    private readonly loop: LoopFeature,
    private readonly functions: FunctionsFeature,
    private readonly background: BackgroundFeature,
  ) {
    this.commands = {
      loop_inspect: { description: "The address of the live page", run: (call) => this.inspect(call) },
    };
    // Update the sidebar now, or a loop that was running when OpenCode ended would still be shown as running.
    if (existsSync(join(wiring.dir, FILES.state))) void loop.load().then(() => this.follow());
  }

  async close(): Promise<void> {
    (await this.page)?.close();
  }

  hear(): void {
    this.follow();
  }

  /** Connects the sidebar to each feature that has loaded. It is called after every command and every event. */
  follow(): void {
    this.once(this.loop.loaded?.loops, (sidebar, loops) => sidebar.followLoops(loops));
    this.once(this.functions.loaded, (sidebar, functions) => sidebar.followFunctions(functions));
    this.once(this.background.loaded, (sidebar, loops) => sidebar.followBackground(loops));
  }

  private once<Part extends object>(part: Part | undefined, follow: (sidebar: Sidebar, part: Part) => void): void {
    if (!part || this.followed.has(part)) return;
    const { host } = this.wiring;
    this.followed.add(part);
    this.sidebar ??= import("./sidebar.ts").then(({ Sidebar }) => new Sidebar(host));
    this.sidebar.then((sidebar) => follow(sidebar, part)).catch((error) => host.log("error", messageOf(error)));
  }

  private async inspect(call: Call): Promise<string> {
    const { session, agentModel } = call;
    this.page ??= this.serve(call).catch((error) => {
      this.page = undefined;
      throw error;
    });
    const text = `The live page, for as long as this OpenCode runs:\n${(await this.page).url}`;
    // In a busy session the reply is a toast, which fades. So also post the address as a note.
    if (this.wiring.sessions.is(session, "ours")) this.wiring.sessions.tell(session, text, agentModel);
    return text;
  }

  private async serve(call: Call): Promise<Page> {
    const [{ servePage }, { actorsOf }, { loops }, functions] = await Promise.all([
      import("../view/server.ts"),
      import("../view/actors.ts"),
      this.loop.load(),
      this.functions.load(),
    ]);
    const { dir, options, host } = this.wiring;
    return servePage(
      { dir, options, onRequest: () => host.touch(call.session) },
      async (where, command) => (await this.background.loops()).send(where, command, call),
      actorsOf(loops, functions),
    );
  }
}
