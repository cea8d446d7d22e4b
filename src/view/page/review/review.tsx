import type { Child, FC } from "hono/jsx/dom";
import type { Report } from "../../../loop/report/report.ts";
import type { Entry } from "../../../loop/store/journal.ts";
import type { Review } from "../../review/review.ts";
import { Actions } from "./actions.tsx";
import { Card } from "./cards.tsx";
import { useDrafts } from "./drafts.ts";
import { LogLinks, Place } from "./faults.tsx";
import { Figures } from "./figures.tsx";
import { OldAndNew } from "./old-and-new.tsx";
import { Requirements } from "./requirements.tsx";
import { Steps } from "./steps.tsx";

/** The page shows at most this many flags. `loopcraft status --json` lists all of them. */
const MAX_FLAGS = 200;

const FINAL: Record<Report["final"]["outcome"], [tone: string, mark: string]> = {
  pass: ["done", "✓"],
  "pass with caveats": ["paused", "!"],
  accepted: ["failed", "✗"],
  outdated: ["paused", "!"],
  fail: ["failed", "✗"],
  "not run": ["stopped", "–"],
};

/** The flag of an unmet requirement has the agent's words in its message. */
const hasOwnAnswer = ({ rule }: Report["flags"][number]): boolean => rule === "requirement-unmet";

const Flags: FC<{ report: Report }> = ({ report: { flags, steps } }) => (
  <section class="stack" aria-label="Flags">
    <h2>
      Flags <span class="count">{flags.length}</span>
    </h2>
    <ul class="stack">
      {flags.slice(0, MAX_FLAGS).map((flag, index) => {
        const isLastOfStep = flags[index + 1]?.step !== flag.step || flags[index + 1]?.isLater;
        const answer = isLastOfStep && !flag.isLater && !hasOwnAnswer(flag) && steps[flag.step - 1]?.step.summary;
        return (
          <li class="card flag" data-phase="paused">
            <header class="bar">
              <b>{flag.isLater ? "After the end" : `Step ${flag.step}`}</b> <Place file={flag.file} line={flag.line} />{" "}
              <small class="aside">{flag.rule}</small>
            </header>
            <p class="prose">{flag.message}</p>
            <OldAndNew old={flag.old} now={flag.new} />
            {answer && (
              <p class="prose muted">
                The agent says: <bdi>{answer}</bdi>
              </p>
            )}
          </li>
        );
      })}
      {flags.length > MAX_FLAGS && <li>and {flags.length - MAX_FLAGS} more, which `loopcraft status --json` lists.</li>}
    </ul>
  </section>
);

const Lines: FC<{ title: string; heading?: Child; lines: string[]; tone?: string }> = ({ lines, ...card }) =>
  lines.length === 0 && !card.heading ? null : (
    <Card {...card}>
      <ul>
        {lines.map((line) => (
          <li class="prose">{line}</li>
        ))}
      </ul>
    </Card>
  );

const Final: FC<Report["final"]> = ({ outcome, lines: [said, ...rest] }) => {
  const [tone, mark] = FINAL[outcome];
  return (
    <Lines title="Final checks" heading={[<span aria-hidden="true">{mark} </span>, said]} lines={rest} tone={tone} />
  );
};

const Message: FC<{ title: string; text?: string; tone?: string; children?: Child }> = (props) =>
  props.text ? (
    <Card title={props.title} tone={props.tone ?? "paused"}>
      <pre class="message">{props.text}</pre>
      {props.children}
    </Card>
  ) : null;

/** What needs the user, then the report in the order that it should be read. */
export const ReviewTab: FC<{ review: Review; entries: Entry[]; isLost: boolean }> = ({ review, entries, isLost }) => {
  const { name, loop, ticket, standing, offers } = review;
  const drafts = useDrafts(loop);
  const hasEnded = loop?.phase === "done" || loop?.phase === "stopped";
  const canRevise = offers.some(({ action }) => action === "revise");
  return (
    <div class="review">
      <div class="stack lead">
        <Message title="Why it has paused" text={loop?.reason?.message}>
          <LogLinks name={name} log={loop?.log} />
        </Message>
        <Message title="Waiting for your answer in OpenCode" text={loop?.questions?.join("\n")} />
        {loop?.requirementCount && (
          <Requirements name={name} all={loop.report.requirements} count={loop.requirementCount} />
        )}
        <Lines title="Assumptions, in the models' own words" lines={loop?.assumptions ?? []} />
        <Message title="The plan" text={loop?.proposal} />
        <Message title="Its branch" text={ticket} tone={standing === "landed" ? "done" : "paused"} />
        {loop && loop.report.flags.length > 0 && <Flags report={loop.report} />}
        <Lines title="Caveats" lines={loop?.report.caveats ?? []} tone="paused" />
        {loop && (hasEnded || loop.report.final.outcome !== "not run") && <Final {...loop.report.final} />}
      </div>
      <div class="stack side">
        <section class="card" aria-label="Actions">
          <Actions review={review} drafts={drafts} isLost={isLost} />
        </section>
        {loop && <Figures loop={loop} entries={entries} />}
      </div>
      {loop && (
        <div class="stack rest">
          {loop.report.steps.length > 0 && (
            <Steps name={name} loop={loop} entries={entries} drafts={canRevise ? drafts : undefined} />
          )}
          <Lines title="Hints" lines={loop.hints} />
          <Lines title="Result" lines={[...loop.report.results, loop.report.cost]} />
          {loop.goal.trim().replace(/^#+ /, "") !== review.title && (
            <Lines title="The whole goal" lines={[loop.goal]} />
          )}
        </div>
      )}
    </div>
  );
};
