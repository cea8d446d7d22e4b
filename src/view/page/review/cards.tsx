import { type Child, type FC, useState } from "hono/jsx/dom";

/** A titled part of the review. `heading` is shown in place of the title, and `tone` is a phase that gives the colour. */
export const Card: FC<{ title: string; heading?: Child; tone?: string; children: Child }> = (props) => (
  <section class="card lines" aria-label={props.title} data-phase={props.tone}>
    <h2>{props.heading ?? props.title}</h2>
    {props.children}
  </section>
);

/** The children are rendered only while the fold is open, so that they fetch nothing before that. */
export const Fold: FC<{ kind: string; summary: Child; isOpen?: boolean; children: Child }> = (props) => {
  const [isOpen, setOpen] = useState(props.isOpen ?? false);
  const follow = (event: Event): void => setOpen((event.currentTarget as HTMLDetailsElement).open);
  return (
    <details class={props.kind} open={isOpen} onToggle={follow}>
      <summary>{props.summary}</summary>
      {isOpen && props.children}
    </details>
  );
};
