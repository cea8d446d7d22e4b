import { diffWordsWithSpace } from "diff";
import { type FC, useMemo } from "hono/jsx/dom";

/** Beyond this many edits the two versions have little in common, so no words are marked. */
const MAX_EDITS = 200;

/** Two versions of some lines, side by side, with the words that differ marked. */
export const OldAndNew: FC<{ old?: string; now?: string }> = ({ old = "", now = "" }) => {
  const parts = useMemo(
    () => (old && now ? diffWordsWithSpace(old, now, { maxEditLength: MAX_EDITS }) : undefined),
    [old, now],
  );
  if (!old && !now) return null;
  return (
    <div class="sides">
      <figure class="old">
        <figcaption>Old</figcaption>
        <pre>
          {parts?.map(({ value, added, removed }) => !added && (removed ? <del>{value}</del> : value)) ??
            (old || <i>nothing</i>)}
        </pre>
      </figure>
      <figure class="new">
        <figcaption>New</figcaption>
        <pre>
          {parts?.map(({ value, added, removed }) => !removed && (added ? <ins>{value}</ins> : value)) ??
            (now || <i>nothing</i>)}
        </pre>
      </figure>
    </div>
  );
};
