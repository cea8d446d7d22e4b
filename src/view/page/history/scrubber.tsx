import { type FC, useLayoutEffect, useMemo, useRef } from "hono/jsx/dom";
import type { Entry } from "../../../loop/store/journal.ts";
import { number, words } from "../format.ts";
import { milestoneOf } from "./events.ts";

const BANDS = 150;

export interface Moment {
  entries: Entry[];
  /** The index of the selected entry, or undefined for the present. */
  picked?: number;
  pick(index?: number): void;
}

/** Divides the run into bands. Returns the index of each band's first failure, or else of its last event. */
function bandsOf(entries: Entry[]): number[] {
  const count = Math.min(BANDS, entries.length);
  const edge = (band: number): number => Math.floor((band * entries.length) / count);
  return Array.from({ length: count }, (_, band) => {
    const failed = entries.slice(edge(band), edge(band + 1)).findIndex(({ failure }) => failure);
    return failed < 0 ? edge(band + 1) - 1 : edge(band) + failed;
  });
}

/** The timeline. The bands are for the mouse, and the slider below them does the same for the keyboard. */
export const Scrubber: FC<Moment> = ({ entries, picked, pick }) => {
  const bands = useMemo(() => bandsOf(entries).map((index) => [index, entries[index] as Entry] as const), [entries]);
  const slider = useRef<HTMLInputElement>(null);
  const last = entries.length - 1;
  const at = picked ?? last;
  // Set `max` first, or the browser would clamp the value to the old maximum.
  useLayoutEffect(() => void Object.assign(slider.current ?? {}, { max: last, value: at }), [last, at]);
  const slide = (): void => pick(slider.current?.valueAsNumber === last ? undefined : slider.current?.valueAsNumber);
  return (
    <section class="scrubber bar" aria-label="Timeline">
      <div>
        <div class="bands" aria-hidden="true">
          {bands.map(([index, entry]) => (
            // biome-ignore lint/a11y: see above
            <i
              data-phase={entry.failure ? "failed" : entry.phase}
              title={milestoneOf(entry) || words(entry.phase)}
              onClick={() => pick(index)}
            />
          ))}
        </div>
        <input
          ref={slider}
          type="range"
          aria-label="Moment"
          aria-valuetext={`event ${at + 1}, ${words(entries[at]?.phase ?? "")}`}
          onInput={slide}
        />
      </div>
      <small>
        event {number(at + 1)} of {number(entries.length)}
      </small>
      <button type="button" aria-pressed={String(picked === undefined)} onClick={() => pick(undefined)}>
        Now
      </button>
    </section>
  );
};
