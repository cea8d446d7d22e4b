import { union } from "../base/lists.ts";
import type { Config } from "../config/config.ts";
import { withFilters } from "../git/filters.ts";
import type { Repository } from "../git/repository.ts";
import { type Blocked, describeBlocked } from "../sandbox/blocked.ts";
import { type Confined, whileConfined } from "../sandbox/current.ts";
import { Sandbox } from "../sandbox/sandbox.ts";
import { isSandboxOn } from "../sandbox/switch.ts";
import type { FileRecord } from "./record.ts";

const MOST_BLOCKED = 10;

/** Makes a loop's sandbox from its config, which may change at a resume, and notes what the sandbox has refused. */
export class Sandboxes {
  private readonly confinements = new WeakMap<Config, Confined>();

  constructor(
    private readonly repository: Repository,
    private readonly settingsDir: string,
    private readonly record: FileRecord,
  ) {}

  /** Returns undefined if the user has switched the sandbox off. */
  sandboxFor({ sandbox }: Config): Sandbox | undefined {
    const { root, commonDir } = this.repository;
    const place = { root, commonDir, settingsDir: this.settingsDir };
    return isSandboxOn(sandbox) ? new Sandbox(place, sandbox, (blocked) => this.noteBlocked(blocked)) : undefined;
  }

  /** Runs `work` so that the project's commands, git's hooks and git's filters run in the sandbox. */
  async whileConfined<T>(config: Config, work: () => Promise<T>): Promise<T> {
    const confinement = this.confinements.get(config) ?? (await withFilters(this.sandboxFor(config)));
    this.confinements.set(config, confinement);
    return whileConfined(confinement, work);
  }

  /** Keeps what the sandbox has refused for the report, with the setting that would allow it. */
  noteBlocked(blocked: Blocked[]): void {
    const allowable = blocked.filter(({ key }) => key !== "git" && key !== "tests").map(describeBlocked);
    this.record.update({ blocked: union(this.record.facts.blocked, allowable).slice(0, MOST_BLOCKED) });
  }
}
