import { join } from "node:path";
import { FILES, writeText } from "../project/files.ts";
import { type Holder, lock } from "../project/lock.ts";
import type { Repository } from "../project/repository.ts";
import { stateText } from "./state.ts";
import { type Moment, tagsOf } from "./status.ts";

const RESTING = ["waiting", "done", "stopped"];

export const isResting = ({ value }: Moment): boolean => tagsOf(value).some((tag) => RESTING.includes(tag));

/** Makes the state file follow a loop. It holds the lock while the loop runs or the file lags behind. */
export class Store {
  private release?: () => void;
  private writing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly repository: Repository,
    private readonly holder: Holder,
    private readonly current: () => Moment,
    /** The file, as it was last read or written. */
    public text?: string,
  ) {}

  get isHeld(): boolean {
    return this.release !== undefined;
  }

  hold(): void {
    this.release ??= lock(this.repository, {
      onKnock: this.holder.onKnock,
      onLost: (): void => {
        this.letGo();
        this.holder.onLost();
      },
    });
  }

  letGo(): void {
    this.release?.();
    this.release = undefined;
  }

  /** Resolves once the file holds this moment or a later one. */
  save(): Promise<void> {
    const done = this.writing.then(() => this.write());
    this.writing = done.catch(() => {});
    return done;
  }

  private async write(): Promise<void> {
    const moment = this.current();
    const text = stateText(moment);
    if (text !== this.text) {
      this.hold();
      await writeText(join(this.repository.dir, FILES.state), text);
      this.text = text;
    }
    if (isResting(moment) && stateText(this.current()) === text) this.letGo();
  }
}
