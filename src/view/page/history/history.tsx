import { type FC, useEffect, useMemo, useRef, useState } from "hono/jsx/dom";
import { dollars } from "../../../base/text.ts";
import type { Entry } from "../../../loop/store/journal.ts";
import { eventName, number, when, words } from "../format.ts";
import { Faults, LogLinks } from "../review/faults.tsx";
import { linkTo } from "../route.ts";
import { milestoneOf, toneOf } from "./events.ts";
import { type Moment, Scrubber } from "./scrubber.tsx";

/** The list has this many events before and after the selected event, and a button at each end for the rest. */
const REACH = 500;

const titleOf = (entry: Entry): string =>
  milestoneOf(entry) || `${words(eventName(entry.event))}${entry.detail ? `: ${entry.detail}` : ""}`;

const More: FC<{ text: string; show(): void }> = ({ text, show }) => (
  <li>
    <button type="button" onClick={show}>
      Show {text}
    </button>
  </li>
);

const Events: FC<Moment & { at: number; isAll: boolean }> = ({ entries, at, pick, isAll }) => {
  const list = useRef<HTMLOListElement>(null);
  const listed = useMemo(
    () => [...entries.keys()].filter((index) => isAll || milestoneOf(entries[index] as Entry)),
    [entries, isAll],
  );
  const middle = listed.findLastIndex((index) => index <= at);
  useEffect(() => {
    const row = list.current?.querySelector<HTMLElement>('[aria-current="true"]');
    const { scrollTop = 0, clientHeight = 0 } = list.current ?? {};
    if (row && (row.offsetTop < scrollTop || row.offsetTop + row.offsetHeight > scrollTop + clientHeight))
      list.current?.scrollTo(0, row.offsetTop - clientHeight / 2);
  }, [at, isAll]);
  const first = Math.max(0, middle - REACH);
  const end = middle + REACH;
  return (
    <ol class="events" ref={list}>
      {first > 0 && <More text={`${number(first)} earlier events`} show={() => pick(listed[first - 1])} />}
      {listed.slice(first, end).map((index) => {
        const entry = entries[index] as Entry;
        return (
          <li key={index}>
            <button type="button" aria-current={String(index === listed[middle])} onClick={() => pick(index)}>
              <time>{when(entry.at)}</time>
              <i class="dot" data-phase={toneOf(entry)} />
              <span>{titleOf(entry)}</span>
            </button>
          </li>
        );
      })}
      {end < listed.length && (
        <More text={`${number(listed.length - end)} later events`} show={() => pick(listed[end])} />
      )}
    </ol>
  );
};

const Details: FC<{ name: string; entry: Entry }> = ({ name, entry }) => {
  const { at, states, moves, guards, failure, reason, log, text, flags = [], step, costUsd } = entry;
  const attempt = failure?.attempt ?? entry.attempt;
  return (
    <section class="card details" aria-label="Event">
      <h2>{titleOf(entry)}</h2>
      <p class="muted">
        {when(at)} · {attempt > 0 && `step ${step}, attempt ${attempt} · `}
        {dollars(costUsd)} spent
      </p>
      {failure && <Faults name={name} failure={failure} />}
      {[reason, text, ...flags].map((each) => each && <pre class="message">{each}</pre>)}
      {!failure?.log && <LogLinks name={name} log={log} />}
      <h3>In the chart</h3>
      <ul class="moves">
        {moves.map(([from, to], index) => (
          <li>
            {words(from)} → {words(to)} {guards?.[index] && <code class="muted">if {guards[index]}</code>}
          </li>
        ))}
        {moves.length === 0 && <li>The loop stayed in {words(states.at(-1) ?? "")}.</li>}
      </ul>
      <a href={linkTo(name, "chart")}>Show this moment on the chart</a>
    </section>
  );
};

/** The list of events, and the details of the selected event. */
export const History: FC<Moment & { name: string }> = ({ name, ...moment }) => {
  const { entries, picked } = moment;
  const [isAll, setAll] = useState(false);
  const at = picked ?? entries.length - 1;
  const entry = entries[at];
  if (!entry) return <p class="muted">The loop's journal is empty.</p>;
  return (
    <div class="history">
      <Scrubber {...moment} />
      <section class="card" aria-label="Events">
        <header class="bar">
          <h2>Events</h2>
          <button type="button" class="aside" aria-pressed={String(isAll)} onClick={() => setAll(!isAll)}>
            Every event
          </button>
        </header>
        <Events {...moment} at={at} isAll={isAll} />
      </section>
      <Details name={name} entry={entry} />
    </div>
  );
};
