import { type FC, useMemo } from "hono/jsx/dom";
import { counted, dollars } from "../../../base/text.ts";
import type { Step } from "../../../loop/plan/steps.ts";
import type { Entry } from "../../../loop/store/journal.ts";
import type { LoopDetails } from "../../review/review.ts";
import { when } from "../format.ts";
import { failureLine } from "../history/events.ts";
import { Diff } from "./diff.tsx";
import type { Drafts } from "./drafts.ts";
import { Faults } from "./faults.tsx";

/** Diffs start open up to these limits. More would overwhelm the reader and slow the browser. */
const OPEN = { steps: 20, lines: 5000, otherCommits: 3 };

interface Props {
  name: string;
  loop: LoopDetails;
  entries: Entry[];
  drafts?: Drafts;
}

function standingOf({ status }: Step, { phase }: LoopDetails): string {
  if (status !== "active") return { done: "committed", skipped: "skipped", pending: "not begun" }[status];
  if (phase === "stopped") return "not finished";
  return phase === "paused" || phase === "awaiting_approval" ? "paused" : "under way";
}

type AttemptsProps = { name: string; step: Step; failed: Entry[]; undoneAt: number };

/** The journal has every attempt, even from before a rollback. With no journal, the stored headlines are shown. */
const Attempts: FC<AttemptsProps> = ({ name, step, failed, undoneAt }) => (
  <div>
    {failed.length === 0 && step.verdicts.map((headline) => <p class="attempt">Failed: {headline}</p>)}
    {failed.map(({ at, failure, reason }, index) =>
      failure ? (
        <details
          key={index}
          class="attempt"
          open={step.status === "active" && index === failed.length - 1 && failure.count > 0}
        >
          <summary>
            Attempt {failure.attempt} failed: {failureLine(failure)}{" "}
            <small>
              {when(at)}
              {at < undoneAt && ", before a rollback"}
            </small>
          </summary>
          {failure.count > 0 ? <Faults name={name} failure={failure} /> : <pre class="message">{reason}</pre>}
        </details>
      ) : null,
    )}
  </div>
);

const StepCard: FC<Props & { index: number; isOpen: boolean }> = ({ name, loop, entries, drafts, index, isOpen }) => {
  const { step, facts } = loop.report.steps[index] as LoopDetails["report"]["steps"][number];
  const { title, details, check, commit, attempts, costUsd, summary, status, flags = [] } = step;
  const mine = entries.filter((entry) => entry.step === index + 1 && entry.failure);
  // A rollback leaves the loop at the first step that it undid.
  const undoneAt = entries.findLast(({ failure, step }) => !failure && step <= index + 1)?.at ?? 0;
  const figures = [
    standingOf(step, loop),
    attempts > 0 && counted(attempts, "attempt"),
    costUsd > 0 && dollars(costUsd),
  ];
  // After a squash, all steps have one commit.
  const isLastOfCommit = loop.report.steps[index + 1]?.step.commit !== commit;
  return (
    <li class="card step" data-status={status} aria-label={`Step ${index + 1}`}>
      <header class="bar">
        <span class="mark">{index + 1}</span>
        <h3>
          <bdi>{title}</bdi>
        </h3>
        {flags.length > 0 && (
          <span class="pill" data-phase="paused">
            {counted(flags.length, "flag")}
          </span>
        )}
        <small class="aside">
          {figures.filter(Boolean).join(" · ")} {commit && <code title={commit}>{commit.slice(0, 7)}</code>}
        </small>
      </header>
      {!commit && details && <p class="prose">{details}</p>}
      {commit && summary && (
        <p class="prose">
          <span class="muted">The agent says:</span> <bdi>{summary}</bdi>
        </p>
      )}
      <ul class="facts">
        {facts.map((fact) => (
          <li>{fact}</li>
        ))}
        {check && (
          <li>
            The step's check: <code>{check}</code>
          </li>
        )}
      </ul>
      <Attempts name={name} step={step} failed={mine} undoneAt={undoneAt} />
      {commit && isLastOfCommit && (
        <Diff
          key={commit}
          name={name}
          id={commit}
          version={loop.report.final.lines.length}
          drafts={drafts}
          label="Changes"
          isOpen={isOpen}
        />
      )}
      {index + 1 === loop.step && loop.uncommitted && (
        <Diff key={loop.uncommitted} name={name} id={loop.uncommitted} label="Uncommitted changes" isOpen />
      )}
    </li>
  );
};

/** The backups of the user's own work, and commits from after the loop's end. */
const OtherCommits: FC<Props> = ({ name, loop, drafts }) => (
  <>
    {loop.otherCommits.map(({ id, title }, index) => (
      <section key={id} class="card step" data-phase="paused" aria-label={`Commit ${id.slice(0, 7)}`}>
        <header class="bar">
          <h3>
            <bdi>{title}</bdi>
          </h3>
          <code class="aside">{id.slice(0, 7)}</code>
        </header>
        <Diff name={name} id={id} drafts={drafts} label="Changes" isOpen={index < OPEN.otherCommits} />
      </section>
    ))}
  </>
);

export const Steps: FC<Props> = (props) => {
  const { loop, entries, drafts } = props;
  const failedOrUndone = useMemo(
    () =>
      entries.filter(
        ({ failure, moves }) => failure || moves.some(([from, to]) => from === "going_back" && to === "pausing"),
      ),
    [entries],
  );
  let lines = 0;
  return (
    <section class="stack" aria-label="Steps">
      <h2>
        Steps{" "}
        {drafts && (
          <small>To comment on a line, click its number, or reach it with Tab and the arrow keys and press Enter</small>
        )}
      </h2>
      <ol class="stack">
        {loop.report.steps.map(({ step: { size } }, index) => {
          const own = (size?.added ?? 0) + (size?.removed ?? 0);
          const isOpen = index < OPEN.steps && (own > OPEN.lines || lines + own <= OPEN.lines);
          lines += isOpen && own <= OPEN.lines ? own : 0;
          return <StepCard key={index} {...props} entries={failedOrUndone} index={index} isOpen={isOpen} />;
        })}
      </ol>
      <OtherCommits {...props} />
    </section>
  );
};
