import { join, relative } from "node:path";
import { FILES, inStore, readText } from "../../base/files.ts";
import { messageOf } from "../../base/problem.ts";
import { writeTextQuickly } from "../../base/write.ts";
import type { yesOrNo } from "../../session/yes-or-no.ts";
import { sessionFolder } from "../load/paths.ts";
import { type Caption, MAX_STORED_BYTES, readStored, Stored, type StoredRun, statePath, VERSION } from "./stored.ts";

interface Artifact {
  text: string;
  /** When each function that wrote this text did so. */
  by: Map<string, number>;
}

/** The state that the functions of one session share, and its copy on disk. */
export class SessionStore {
  /** The user's message of this turn. */
  message?: { at: number; answer: ReturnType<typeof yesOrNo> };
  /** All that the agent has written in this turn. */
  said: string[] = [];
  /** When an artifact was last written, by `tick`. */
  capturedAt: number;
  /** The functions that have been active in this session. */
  readonly been: Set<string>;
  /** What was on disk when the session was opened. */
  readonly found: Stored = Stored.parse({ version: VERSION });
  private clock: number;
  private readonly artifacts = new Map<string, Artifact>();
  private stored: Stored;
  private savedText = "";
  private readOnly = false;

  constructor(
    readonly dir: string,
    private readonly session: string,
    private readonly warn: (text: string) => void,
  ) {
    try {
      this.found = readStored(dir, session) ?? this.found;
      for (const [name, by] of Object.entries(this.found.artifacts)) {
        const text = readText(this.pathOf(name), MAX_STORED_BYTES) ?? "";
        this.artifacts.set(name, { text, by: new Map(Object.entries(by)) });
      }
    } catch (error) {
      this.readOnly = true;
      warn(`${messageOf(error)} The file is left unchanged, so this session's functions will not survive a restart.`);
    }
    this.stored = this.found;
    this.clock = this.found.clock;
    this.capturedAt = this.found.capturedAt;
    this.been = new Set(this.found.been);
  }

  /** A counter that orders messages, activations and artifacts. The wall clock is too coarse for that. */
  tick(): number {
    return ++this.clock;
  }

  names(): string[] {
    return [...this.artifacts.keys()];
  }

  /** Reads an artifact for a function. An artifact that an earlier run of the same function wrote is hidden. */
  read(name: string, reader: string, since: number): string | undefined {
    const artifact = this.artifacts.get(name);
    return (artifact?.by.get(reader) ?? since) >= since ? artifact?.text : undefined;
  }

  write(name: string, text: string, writer: string, since: number): void {
    const old = this.artifacts.get(name);
    const by = old?.text === text ? old.by : new Map<string, number>();
    if ((by.get(writer) ?? -1) >= since) return;
    this.capturedAt = this.tick();
    this.artifacts.set(name, { text, by: by.set(writer, this.capturedAt) });
    this.writeFile(this.pathOf(name), text);
  }

  /** Returns whether anything had changed. */
  save(agent: string, functions: StoredRun[]): boolean {
    const artifacts = Object.fromEntries([...this.artifacts].map(([name, { by }]) => [name, Object.fromEntries(by)]));
    const { clock, capturedAt } = this;
    return this.saveWith({ agent, clock, capturedAt, been: [...this.been], artifacts, functions });
  }

  /** Saves only the caption, because the functions may be halfway through an event. */
  caption(change: Caption): void {
    if (this.savedText) this.saveWith(change);
    else this.stored = { ...this.stored, ...change };
  }

  private saveWith(change: Partial<Stored>): boolean {
    this.stored = { ...this.stored, ...change };
    const text = JSON.stringify(this.stored);
    if (text === this.savedText || this.stored.functions.length === 0) return false;
    this.savedText = text;
    this.writeFile(statePath(this.dir, this.session), text);
    return true;
  }

  private pathOf(artifact: string): string {
    return join(sessionFolder(this.dir, this.session), "artifacts", `${artifact}.md`);
  }

  private writeFile(path: string, text: string): void {
    if (this.readOnly) return;
    try {
      writeTextQuickly(inStore(this.dir, relative(join(this.dir, FILES.store), path)), text);
    } catch (error) {
      this.warn(`The functions' state could not be saved: ${messageOf(error)}`);
    }
  }
}
