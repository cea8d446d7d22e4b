import { type FC, useMemo } from "hono/jsx/dom";
import { counted, dollars } from "../../../base/text.ts";
import type { Step } from "../../../loop/plan/steps.ts";
import type { Entry } from "../../../loop/store/journal.ts";
import type { LoopDetails } from "../../review/review.ts";
import { when } from "../format.ts";
import { failureLine } from "../history/events.ts";
import type { Comments } from "./comments.ts";
import { Diff } from "./diff.tsx";
import { Faults } from "./faults.tsx";

/** Diffs start open up to these limits. More would overwhelm the reader and slow the browser. */
const OPEN = { steps: 20, lines: 5000 };

interface Props {
  name: string;
  loop: LoopDetails;
  entries: Entry[];
  comments?: Comments;
}

function standingOf({ status }: Step, { phase }: LoopDetails): string {
  if (status !== "active") return { done: "committed", skipped: "skipped", pending: "not begun" }[status];
  return phase === "stopped"
    ? "not finished"
    : phase === "paused" || phase === "awaiting_approval"
      ? "paused"
      : "under way";
}

/** The journal has every attempt, even from before a rollback. With no journal, the stored headlines are shown. */
const Attempts: FC<{ name: string; step: Step; failed: Entry[]; undoneAt: number }> = ({
  name,
  step,
  failed,
  undoneAt,
}) => (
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

const StepCard: FC<Props & { index: number; isOpen: boolean }> = ({ name, loop, entries, comments, index, isOpen }) => {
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
  const survivors = loop.report.final.lines.length;
  return (
    <li class="card step" data-status={status} aria-label={`Step ${index + 1}`}>
      <header>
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
          survivors={survivors}
          comments={comments}
          label="Changes"
          isOpen={isOpen}
        />
      )}
      {status === "active" && loop.uncommitted && (
        <Diff
          key={loop.uncommitted}
          name={name}
          id={loop.uncommitted}
          survivors={0}
          label="Uncommitted changes"
          isOpen
        />
      )}
    </li>
  );
};

export const Steps: FC<Props> = ({ name, loop, entries, comments }) => {
  const failedOrUndone = useMemo(
    () =>
      entries.filter(
        ({ failure, moves }) => failure || moves.some(([from, to]) => from === "going_back" && to === "pausing"),
      ),
    [entries],
  );
  let lines = 0;
  return (
    <section aria-label="Steps">
      <h2 class="heading">Steps {comments && <small>Click a line's number to comment on it</small>}</h2>
      <ol class="stack">
        {loop.report.steps.map(({ step: { size } }, index) => {
          const own = (size?.added ?? 0) + (size?.removed ?? 0);
          const isOpen = index < OPEN.steps && (own > OPEN.lines || lines + own <= OPEN.lines);
          lines += isOpen && own <= OPEN.lines ? own : 0;
          return (
            <StepCard
              key={index}
              name={name}
              loop={loop}
              entries={failedOrUndone}
              comments={comments}
              index={index}
              isOpen={isOpen}
            />
          );
        })}
      </ol>
    </section>
  );
};
