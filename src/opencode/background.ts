import type { Message } from "../base/message.ts";
import { Problem } from "../base/problem.ts";
import type { BackgroundLoops } from "./background-loops.ts";
import { instanceIn } from "./registry.ts";
import type { Call, Feature, SlashCommand, Wiring } from "./wiring.ts";

type Name = "background" | "list" | "open" | "land";

const DESCRIPTIONS: Record<Name, string> = {
  background: "<goal>: a loop on a branch of its own, while you go on working",
  list: "Every loop of this repository",
  open: "<name>: go to a background loop's session",
  land: "<name>: check its merge with the base, and land it",
};

/** The commands for background loops. Their code is loaded when the user first types one of them. */
export class BackgroundFeature implements Feature {
  readonly commands: Record<string, SlashCommand>;
  loaded?: BackgroundLoops;
  private loading?: Promise<BackgroundLoops>;

  /** `checkout` is set in a background loop's own worktree. */
  constructor(
    private readonly wiring: Wiring,
    private readonly checkout: string | undefined,
  ) {
    const command = (name: Name): SlashCommand => ({
      description: DESCRIPTIONS[name],
      run: (call) => this.run(name, call),
    });
    this.commands = Object.fromEntries(
      (Object.keys(DESCRIPTIONS) as Name[]).map((name) => [`loop_${name}`, command(name)]),
    );
  }

  /** An event in a worktree updates the sidebar of the checkout. */
  hear(): void {
    this.main()?.loaded?.emit("changed");
  }

  async close(): Promise<void> {
    await this.loaded?.close();
  }

  load(): Promise<BackgroundLoops> {
    this.loading ??= import("./background-loops.ts").then(({ BackgroundLoops }) => {
      this.loaded = new BackgroundLoops(this.wiring);
      return this.loaded;
    });
    return this.loading;
  }

  /** The checkout's instance does the work, because landing closes the worktree's instance. */
  private main(): BackgroundFeature | undefined {
    return this.checkout ? instanceIn(this.checkout)?.background : undefined;
  }

  /** The repository's background loops, from the checkout or from any of their worktrees. */
  loops(): Promise<BackgroundLoops> {
    const main = this.checkout ? this.main() : this;
    if (!main)
      throw new Problem(`This is a background loop's worktree. Type the command in an OpenCode in ${this.checkout}.`);
    return main.load();
  }

  private async run(name: Name, call: Call): Promise<Message | string> {
    const loops = await this.loops();
    if (!this.checkout) loops.watch(this.wiring.family.rootOf(call.session));
    return loops[name](call);
  }
}
