import { type Change, diffWordsWithSpace } from "diff";
import { type Child, type FC, useMemo } from "hono/jsx/dom";

/** Beyond this many edits the two versions have little in common, so no words are marked. */
const MAX_EDITS = 200;

const marked = ({ value, added, removed }: Change): Child =>
  added ? <ins>{value}</ins> : removed ? <del>{value}</del> : value;

const Side: FC<{ title: string; text: string; parts?: Change[] }> = ({ title, text, parts }) => (
  <figure class={title.toLowerCase()}>
    <figcaption>{title}</figcaption>
    <pre>{parts?.map(marked) ?? (text || <i>nothing</i>)}</pre>
  </figure>
);

/** Two versions of some lines, side by side, with the words that differ marked. */
export const OldAndNew: FC<{ old?: string; now?: string }> = ({ old = "", now = "" }) => {
  const parts = useMemo(
    () => (old && now ? diffWordsWithSpace(old, now, { maxEditLength: MAX_EDITS }) : undefined),
    [old, now],
  );
  if (!old && !now) return null;
  return (
    <div class="sides">
      <Side title="Old" text={old} parts={parts?.filter(({ added }) => !added)} />
      <Side title="New" text={now} parts={parts?.filter(({ removed }) => !removed)} />
    </div>
  );
};
