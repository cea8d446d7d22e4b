import type { AnyActorRef, AnyMachineSnapshot } from "xstate";
import { messageOf } from "../../base/problem.ts";
import type { SessionEnvironment } from "../environment.ts";
import type { Roster } from "../run/roster.ts";
import type { FunctionRun } from "../run/run.ts";
import { createRounds, roundOf, runsRounds } from "./rounds.ts";

/** Runs the rounds while the function `loop` is active, and completes the function when the rounds are over. */
export class Repeater {
  /** The text after the marker. It is cleared when the rounds start. */
  task = "";
  private current?: { since: number; actor: AnyActorRef };

  constructor(
    private readonly environment: SessionEnvironment,
    private readonly roster: Roster,
  ) {
    const interrupted = this.activeRun();
    interrupted?.send({ type: "finish" });
    if (interrupted)
      environment.tell("|loop| was ended by a restart of OpenCode. The rounds that it finished are kept.");
  }

  get actor(): AnyActorRef | undefined {
    return this.current?.actor.getSnapshot().status === "active" ? this.current.actor : undefined;
  }

  /** Call this whenever a function may have changed its phase. */
  follow(): void {
    const run = this.activeRun();
    if (run?.memory.since === this.current?.since) return;
    const old = this.actor;
    this.current = run && {
      since: run.memory.since,
      actor: createRounds(this.environment, this.task, run.memory.params),
    };
    old?.send({ type: "stop" });
    if (run && this.current) this.start(run, this.current.actor);
  }

  private activeRun(): FunctionRun | undefined {
    return this.roster.all().find((run) => run.is("active") && runsRounds(run.definition));
  }

  private start(run: FunctionRun, actor: AnyActorRef): void {
    const { sessions, session, tell } = this.environment;
    const spending = sessions.actors
      .get(session)
      ?.subscribe({ next: () => actor.send({ type: "spending" }), error() {} });
    const over = (error?: unknown): void => {
      spending?.unsubscribe();
      if (error) tell(`|loop| failed: ${messageOf(error)}`);
      if (this.current?.actor !== actor) return;
      run.send({ type: "finish" });
      this.roster.evaluate();
    };
    this.task = "";
    const next = ({ context }: AnyMachineSnapshot): void => {
      if (this.current?.actor === actor) this.roster.sessionStore.caption({ round: roundOf(context) });
    };
    actor.subscribe({ next, complete: over, error: over });
    actor.start();
  }
}
