import { messageOf } from "../../base/problem.ts";
import { Config } from "../../config/config.ts";
import type { SessionEnvironment } from "../environment.ts";
import type { Catalog, Library, Recent } from "../load/catalog.ts";
import type { Definition, Handover } from "../load/definition.ts";
import { runsRounds } from "../rounds/rounds.ts";
import { Handlers } from "./handlers.ts";
import type { Outlets } from "./lifecycle.ts";
import { describeRun, noticeText, wasReset, whyUnavailable } from "./messages.ts";
import { observe } from "./observers.ts";
import { type Argument, bind, inheritedArguments } from "./params.ts";
import { FunctionRun } from "./run.ts";
import { SessionStore } from "./session-store.ts";
import { Memory, type StoredRun } from "./stored.ts";

/** The most hand-overs that one event may cause. More than this must be a cycle. */
const MAX_HANDOVERS = 50;

type Request = Pick<Handover, "activate" | "deactivate">;

/** The functions of one session. It delivers events to their actors, and carries out their hand-overs. */
export class Roster {
  readonly sessionStore: SessionStore;
  library: Library;
  private readonly runs = new Map<string, FunctionRun>();
  /** Stored runs whose file is broken or gone. They are saved as they were found. */
  private readonly dormant = new Map<string, StoredRun>();
  private readonly requests: [Request, from: string][] = [];
  private readonly outlets: Outlets;
  private readonly shown = new Map<string, string>();

  constructor(
    private readonly environment: SessionEnvironment,
    private readonly catalog: Catalog,
    private readonly onChange: () => void,
  ) {
    this.sessionStore = new SessionStore(environment.dir, environment.session, environment.tell);
    this.library = this.scan(this.sessionStore.found.agent || environment.agentModel().agent);
    this.outlets = {
      sessionStore: this.sessionStore,
      handOver: (handover, { name }) => this.request(handover, name),
      announce(notice, definition, memory): void {
        const text = noticeText(notice, definition, memory);
        if (text) (notice === "no_evidence" ? environment.toast : environment.tell)(text);
      },
    };
    for (const stored of this.sessionStore.found.functions) this.revive(stored);
    for (const run of this.runs.values()) this.shown.set(run.name, describeRun(run));
  }

  /** The runs that the current agent may see, by priority. */
  all(): FunctionRun[] {
    const { agent, disabled } = this.library;
    return [...this.runs.values()]
      .filter(({ name, memory }) => (memory.role ?? agent) === agent && !disabled.includes(name))
      .sort((a, b) => a.definition.priority - b.definition.priority || a.memory.since - b.memory.since);
  }

  running(): FunctionRun[] {
    return this.all().filter((run) => run.is("running"));
  }

  find(name: string): FunctionRun | undefined {
    return this.all().find((run) => run.name === name);
  }

  /** With `names`, only the files of those functions are guaranteed to be read again. */
  rescan(agent: string, names?: string[]): void {
    this.library = this.scan(agent, names && { library: this.library, names });
  }

  /** Warns of an invalid config or role file. The functions that do not depend on that file stay usable. */
  private scan(agent: string, recent?: Recent): Library {
    let config = Config.parse({});
    try {
      config = this.environment.config();
    } catch (error) {
      this.environment.warn(messageOf(error));
    }
    const library = this.catalog.scan(agent, config, recent);
    if (library.role.error) this.environment.warn(library.role.error);
    return library;
  }

  /** Starts a fresh run, or tells the user why it cannot. A hand-over passes the previous run's memory as `args`. */
  activate(name: string, args: Argument[] | Memory = [], tell = this.environment.tell): void {
    const since = this.sessionStore.tick();
    const { entries, agent, role, auto } = this.library;
    const { file, origin } = entries.get(name) ?? {};
    if (!file || "error" in file) {
      tell(`${name} is not activated: ${file?.error ?? whyUnavailable(this.library, name)}`);
      return;
    }
    const all = Array.isArray(args) ? args : inheritedArguments(file.params, args);
    const { params, given, remarks } = bind(file.params, all);
    for (const remark of remarks) this.environment.tell(`${name}: ${remark}`);
    const byRole = role.auto_activate.includes(name);
    const lockedByRole = Array.isArray(role.locked) ? role.locked.includes(name) : role.locked && auto.includes(name);
    const memory = Memory.parse({
      params,
      state: params,
      since,
      auto: auto.includes(name),
      locked: file.locked || lockedByRole,
      given: Array.isArray(args) ? given : args.given,
      role: origin === "role" || byRole || lockedByRole ? agent : undefined,
    });
    this.begin(this.runFor(file), memory);
  }

  deactivate(name: string): void {
    this.dormant.delete(name);
    this.find(name)?.send({ type: "deactivate" });
  }

  /** The request is carried out at the next `evaluate`. */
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
        this.environment.tell(
          `The transitions of ${requests[0][1]} form a cycle, so they were stopped. Check its "transitions".`,
        );
    }
    const stored = [...this.runs.values()].map((run) => run.toStored());
    if (!this.sessionStore.save(this.library.agent, [...stored, ...this.dormant.values()])) return;
    this.showChanges();
    this.onChange();
    this.environment.changed(this.environment.session);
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
      const now = describeRun(run);
      this.shown.set(run.name, now);
      return before === now || runsRounds(run.definition) ? [] : [now];
    });
    if (changes.length > 0) this.environment.toast(changes.join("\n"));
  }

  /** The function's actor, or a new one if its file has changed. */
  private runFor(definition: Definition): FunctionRun {
    const old = this.runs.get(definition.name);
    if (old?.definition === definition) return old;
    for (const warning of definition.warnings) this.environment.tell(warning);
    if (old && old.definition.state_schema_version !== definition.state_schema_version)
      this.environment.tell(wasReset(definition));
    return this.add(new FunctionRun(definition, this.library.agent, this.outlets));
  }

  private add(run: FunctionRun): FunctionRun {
    this.runs.get(run.name)?.actor.stop();
    this.dormant.delete(run.name);
    this.runs.set(run.name, run);
    return run;
  }

  private begin(run: FunctionRun, memory: Memory): void {
    run.send({ type: "activate", memory });
    this.loadHandlers(run);
    observe(run, { on: "activate" });
  }

  private loadHandlers(run: FunctionRun): void {
    if (run.definition.handlers && run.is("running"))
      run.handlers = new Handlers(run.definition, this.library.roleFolder, this.environment.tell);
  }

  private revive(stored: StoredRun): void {
    const { name, agent, phase, snapshot, schemaVersion } = stored;
    const { file } = (agent === this.library.agent ? this.library : this.scan(agent)).entries.get(name) ?? {};
    const wasRunning = phase === "gated" || phase === "active";
    if (!file || "error" in file) {
      this.dormant.set(name, stored);
      const why = file?.error ?? whyUnavailable(this.library, name);
      if (wasRunning) this.environment.tell(`${name} was ${phase}, and cannot go on: ${why}`);
      return;
    }
    if (schemaVersion !== file.state_schema_version) this.environment.tell(wasReset(file));
    const restored = schemaVersion === file.state_schema_version && this.restored(file, stored);
    const run = this.add(restored || new FunctionRun(file, agent, this.outlets));
    const { params: given, since, role, locked, auto } = snapshot.context;
    const params = { ...file.params, ...given };
    if (restored) this.loadHandlers(run);
    else if (wasRunning) this.begin(run, Memory.parse({ params, state: params, since, role, locked, auto }));
  }

  private restored(definition: Definition, { agent, snapshot }: StoredRun): FunctionRun | undefined {
    try {
      return new FunctionRun(definition, agent, this.outlets, snapshot);
    } catch {
      this.environment.tell(`${definition.name} was saved in a state that no longer exists, and starts again.`);
      return undefined;
    }
  }
}
