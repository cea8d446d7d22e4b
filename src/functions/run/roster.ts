import type { SessionEnvironment } from "../environment.ts";
import type { Library, Recent } from "../load/catalog.ts";
import type { Definition, Handover } from "../load/definition.ts";
import { runsRounds } from "../rounds/rounds.ts";
import { Handlers } from "./handlers.ts";
import type { Surroundings } from "./lifecycle.ts";
import { absence, standing, wasReset, wordsFor } from "./messages.ts";
import { observe } from "./observers.ts";
import { type Argument, bind, handedOn } from "./params.ts";
import { Run } from "./run.ts";
import { SessionStore } from "./session-store.ts";
import { Memory, type StoredRun } from "./stored.ts";

/** Hand-overs at one event. More can only be a cycle. */
const MAX_HANDOVERS = 50;

type Request = Pick<Handover, "activate" | "deactivate">;

interface Listener {
  scan(agent: string, recent?: Recent): Library;
  joined(run: Run): void;
  changed(): void;
}

/** The functions of one session. It delivers events to their actors, and carries out their hand-overs. */
export class Roster {
  readonly sessionStore: SessionStore;
  readonly handlers = new Map<Run, Handlers>();
  library: Library;
  private readonly runs = new Map<string, Run>();
  /** Stored runs whose file is broken or gone. They are saved as they were found. */
  private readonly dormant = new Map<string, StoredRun>();
  private readonly requests: [Request, from: string][] = [];
  private readonly around: Surroundings;
  private readonly shown = new Map<string, string>();

  constructor(
    private readonly environment: SessionEnvironment,
    private readonly listener: Listener,
  ) {
    this.sessionStore = new SessionStore(environment.dir, environment.session, environment.tell);
    this.library = listener.scan(this.sessionStore.found.agent || environment.agentModel().agent);
    this.around = {
      sessionStore: this.sessionStore,
      handOver: (handover, { name }) => this.request(handover, name),
      announce(news, definition, memory): void {
        const text = wordsFor(news, definition, memory);
        if (text) (news === "no_evidence" ? environment.toast : environment.tell)(text);
      },
    };
    for (const stored of this.sessionStore.found.functions) this.revive(stored);
    for (const run of this.runs.values()) this.shown.set(run.name, standing(run));
  }

  /** By priority, those that the present agent may see. */
  all(): Run[] {
    const { agent, disabled } = this.library;
    return [...this.runs.values()]
      .filter(({ name, memory }) => (memory.role ?? agent) === agent && !disabled.includes(name))
      .sort((a, b) => a.definition.priority - b.definition.priority || a.memory.since - b.memory.since);
  }

  running(): Run[] {
    return this.all().filter((run) => run.is("running"));
  }

  find(name: string): Run | undefined {
    return this.all().find((run) => run.name === name);
  }

  /** With `names`, only their files are sure to be read again. */
  rescan(agent: string, names?: string[]): void {
    this.library = this.listener.scan(agent, names && { library: this.library, names });
  }

  /** Starts a fresh run from the file as last scanned, or tells the user why not. A hand-over gives its memory. */
  activate(name: string, args: Argument[] | Memory = [], tell = this.environment.tell): Run | undefined {
    const since = this.sessionStore.tick();
    const { entries, agent, role, auto } = this.library;
    const { file, origin } = entries.get(name) ?? {};
    if (!file || "error" in file)
      return void tell(`${name} is not activated: ${file?.error ?? absence(this.library, name)}`);
    const { params, given, remarks } = bind(file.params, Array.isArray(args) ? args : handedOn(file.params, args));
    for (const remark of remarks) this.environment.tell(`${name}: ${remark}`);
    const byRole = role.auto_activate.includes(name);
    const lockedByRole = Array.isArray(role.locked) ? role.locked.includes(name) : role.locked && auto.includes(name);
    const memory = Memory.parse({
      ...{ params, state: params, since, auto: auto.includes(name), locked: file.locked || lockedByRole },
      given: Array.isArray(args) ? given : args.given,
      role: origin === "role" || byRole || lockedByRole ? agent : undefined,
    });
    return this.begin(this.runFor(file), memory);
  }

  deactivate(name: string): void {
    this.dormant.delete(name);
    this.find(name)?.send({ type: "deactivate" });
  }

  /** Carried out at the next `evaluate`. */
  request(request: Request, from: string): void {
    this.requests.push([request, from]);
  }

  /** Opens gates and fires transitions until nothing moves; then saves. */
  evaluate(): void {
    for (let handovers = 0; this.step() || this.requests.length > 0; ) {
      const requests = this.requests.splice(0);
      handovers += requests.length;
      if (handovers <= MAX_HANDOVERS) this.carryOut(requests);
      else if (requests[0])
        this.environment.tell(`The transitions of ${requests[0][1]} go round in a circle, and were cut short.`);
    }
    const stored = [...this.runs.values()].map((run) => run.toStored());
    if (!this.sessionStore.save(this.library.agent, [...stored, ...this.dormant.values()])) return;
    this.showChanges();
    this.listener.changed();
  }

  private step(): boolean {
    let moved = false;
    for (const run of this.running()) while (run.send({ type: "evaluate" })) moved = true;
    return moved;
  }

  private carryOut(requests: [Request, from: string][]): void {
    const names = requests.flatMap(([{ activate }]) => activate);
    if (names.length > 0) this.rescan(this.library.agent, names);
    for (const [{ activate, deactivate }, from] of requests) {
      const memory = this.runs.get(from)?.memory;
      for (const name of deactivate) this.deactivate(name);
      for (const name of activate) if (!this.find(name)?.is("running")) this.activate(name, memory);
    }
  }

  private showChanges(): void {
    const changes = this.all().flatMap((run) => {
      const before = this.shown.get(run.name);
      const now = standing(run);
      this.shown.set(run.name, now);
      return before === now || runsRounds(run.definition) ? [] : [now];
    });
    if (changes.length > 0) this.environment.toast(changes.join("\n"));
  }

  /** The function's actor, or a new one if its file has changed. */
  private runFor(definition: Definition): Run {
    const old = this.runs.get(definition.name);
    if (old?.definition === definition) return old;
    for (const warning of definition.warnings) this.environment.tell(warning);
    if (old && old.definition.state_schema_version !== definition.state_schema_version)
      this.environment.tell(wasReset(definition));
    return this.add(new Run(definition, this.library.agent, this.around));
  }

  private add(run: Run): Run {
    const old = this.runs.get(run.name);
    old?.actor.stop();
    if (old) this.handlers.delete(old);
    this.dormant.delete(run.name);
    this.runs.set(run.name, run);
    this.listener.joined(run);
    return run;
  }

  private begin(run: Run, memory: Memory): Run {
    run.send({ type: "activate", memory });
    this.loadHandlers(run);
    observe(run, { on: "activate" });
    return run;
  }

  private loadHandlers(run: Run): void {
    if (run.definition.handlers && run.is("running"))
      this.handlers.set(run, new Handlers(run.definition, this.library.roleFolder, this.environment.tell));
  }

  private revive(stored: StoredRun): void {
    const { name, agent, phase, snapshot, schemaVersion } = stored;
    const { file } = (agent === this.library.agent ? this.library : this.listener.scan(agent)).entries.get(name) ?? {};
    const wasRunning = phase === "gated" || phase === "active";
    if (!file || "error" in file) {
      this.dormant.set(name, stored);
      if (wasRunning)
        this.environment.tell(`${name} was ${phase}, and cannot go on: ${file?.error ?? absence(this.library, name)}`);
      return;
    }
    if (schemaVersion !== file.state_schema_version) this.environment.tell(wasReset(file));
    const restored = schemaVersion === file.state_schema_version && this.restored(file, stored);
    const run = this.add(restored || new Run(file, agent, this.around));
    const { params: given, since, role, locked, auto } = snapshot.context;
    const params = { ...file.params, ...given };
    if (restored) this.loadHandlers(run);
    else if (wasRunning) this.begin(run, Memory.parse({ params, state: params, since, role, locked, auto }));
  }

  private restored(definition: Definition, { agent, snapshot }: StoredRun): Run | undefined {
    try {
      return new Run(definition, agent, this.around, snapshot);
    } catch {
      this.environment.tell(`${definition.name} was saved in a state that no longer exists, and starts again.`);
      return undefined;
    }
  }
}
