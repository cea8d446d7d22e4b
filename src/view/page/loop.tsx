import { type FC, useState } from "hono/jsx/dom";
import type { Review } from "../review/review.ts";
import { LoopChart } from "./chart/loop-chart.tsx";
import { capital } from "./format.ts";
import { History } from "./history/history.tsx";
import { Scrubber } from "./history/scrubber.tsx";
import { useJournal } from "./journal.ts";
import { usePolled } from "./poll.ts";
import { ReviewTab } from "./review/review.tsx";
import { addressOf, linkTo, TABS, type Tab, useTitle } from "./route.ts";
import { Branches, Standing } from "./standing.tsx";

interface Props {
  name: string;
  tab: Tab;
  isLost: boolean;
}

const Head: FC<Props & { review: Review }> = ({ name, tab, isLost, review }) => (
  <div class="head bar" data-tab={tab}>
    <div>
      <h1 tabindex={-1}>
        <bdi>{review.title}</bdi>
      </h1>
      <p class="bar">
        <span role="status">
          <Standing row={review} isLost={isLost} />
        </span>
        {!isLost && <span class="muted activity">{review.activity}</span>}
        <small>
          <Branches row={review} />
        </small>
      </p>
    </div>
    <nav aria-label="This loop">
      {(review.loop ? TABS : []).map((each) => (
        <a key={each} href={linkTo(name, each)} aria-current={each === tab ? "page" : undefined}>
          {capital(each)}
        </a>
      ))}
    </nav>
  </div>
);

export const LoopPage: FC<Props> = (props) => {
  const { name, isLost } = props;
  const review = usePolled<Review>(addressOf(name));
  const loop = review?.loop;
  const entries = useJournal(`${addressOf(name)}/journal`, loop, isLost);
  const [picked, pick] = useState<number | undefined>(undefined);
  const moment = { entries, picked, pick };
  const tab = loop ? props.tab : "review";
  useTitle(review ? `${isLost ? "offline" : review.standing} · ${review.title}` : name);
  if (!review) return <main />;
  return (
    <main class={tab === "chart" ? "loop filling column" : "loop"}>
      <Head {...props} tab={tab} review={review} />
      {tab === "review" && <ReviewTab review={review} entries={entries} isLost={isLost} />}
      {tab === "history" && <History name={name} {...moment} />}
      {tab === "chart" && loop && <LoopChart name={name} states={loop.states} entries={entries} picked={picked} />}
      {tab === "chart" && entries.length > 0 && <Scrubber {...moment} />}
    </main>
  );
};
