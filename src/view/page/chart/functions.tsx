import { type FC, useState } from "hono/jsx/dom";
import type { ShownFunctions, ShownRun, ShownSession } from "../../charts/functions.ts";
import { usePolled } from "../poll.ts";
import { useTitle } from "../route.ts";
import { marksOf } from "./marks.ts";
import { Rules } from "./rules.tsx";
import { Viewer } from "./viewer.tsx";

interface Tab {
  id: string;
  session: ShownSession;
  run: ShownRun;
}

const FILE_NOTES: Partial<Record<ShownRun["file"], string>> = {
  changed: "The function's file has changed. The conditions shown here apply until you activate the function again.",
  unreadable: "The function's file is broken or gone, so the function cannot be activated again.",
};

const tabsOf = (sessions: ShownSession[]): Tab[] =>
  sessions.flatMap((session) =>
    session.runs.map((run) => ({ id: encodeURIComponent(`${session.id}/${run.name}`), session, run })),
  );

/** The end of the id tells apart two sessions that have the same title. */
const SessionName: FC<ShownSession> = ({ id, title }) => (
  <small class="session-name" title={title}>
    <bdi>{title ?? "Session"}</bdi> <span>…{id.slice(-4)}</span>
  </small>
);

/** Starts on the tab of a running function, and stays there until the user chooses another tab. */
const Runs: FC<{ tabs: Tab[] }> = ({ tabs }) => {
  const working = tabs.findLast(({ run }) => run.phase === "gated" || run.phase === "active");
  const [chosenId, choose] = useState((working ?? tabs[0])?.id);
  const chosen = tabs.find(({ id }) => id === chosenId) ?? (tabs[0] as Tab);
  const move = (event: KeyboardEvent): void => {
    const at = tabs.indexOf(chosen);
    const index = { ArrowLeft: at - 1, ArrowRight: (at + 1) % tabs.length, Home: 0, End: -1 }[event.key];
    const tab = index === undefined ? undefined : tabs.at(index);
    if (!tab) return;
    event.preventDefault();
    choose(tab.id);
    document.getElementById(tab.id)?.focus();
  };
  return (
    <>
      <div class="run-tabs bar" role="tablist" aria-label="Functions, by session" onKeyDown={move}>
        {tabs.map(({ id, session, run }) => (
          <button
            key={id}
            id={id}
            type="button"
            role="tab"
            aria-selected={String(id === chosen.id)}
            tabindex={id === chosen.id ? 0 : -1}
            onClick={() => choose(id)}
          >
            <b dir="auto">|{run.name}|</b>{" "}
            <small class="run-phase" data-phase={run.phase}>
              {run.phase}
            </small>{" "}
            <SessionName {...session} />
          </button>
        ))}
      </div>
      <Panel tab={chosen} />
    </>
  );
};

const Round: FC<NonNullable<ShownRun["round"]>> = ({ number, of }) => (
  <label class="aside">
    Round {number} of {of} <progress value={number} max={of} />
  </label>
);

const Panel: FC<{ tab: Tab }> = ({ tab: { id, run } }) => (
  <div class="run stack" role="tabpanel" aria-labelledby={id}>
    <header class="bar">
      <h2 dir="auto">|{run.name}|</h2>
      <p class="muted" dir="auto">
        {run.description}
      </p>
      {run.round && <Round {...run.round} />}
    </header>
    {FILE_NOTES[run.file] && <p class="notice">{FILE_NOTES[run.file]}</p>}
    <Rules rules={run.rules} />
    {run.atlas && <Viewer key={id} atlas={run.atlas} marks={marksOf([], run.states, [])} moment="Now" />}
  </div>
);

const None: FC = () => (
  <div class="no-runs">
    <h2>No function is in use</h2>
    <p class="muted">
      Begin a message with <code>|plan|</code>, or another function's name, and it appears here.
    </p>
  </div>
);

/** The functions of the sessions that used functions most recently. */
export const Functions: FC = () => {
  const shown = usePolled<ShownFunctions>("functions");
  const tabs = tabsOf(shown?.sessions ?? []);
  useTitle("Functions");
  return (
    <main class="filling column">
      <h1 class="unseen">Functions</h1>
      <section class="functions-view stack" aria-label="Functions">
        {shown?.problems.map((text) => (
          <p class="notice" role="alert">
            {text}
          </p>
        ))}
        {tabs.length > 0 ? <Runs tabs={tabs} /> : shown && <None />}
      </section>
    </main>
  );
};
