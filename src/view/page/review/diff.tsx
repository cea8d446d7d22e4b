import { type FC, useEffect, useLayoutEffect, useRef, useState } from "hono/jsx/dom";
import { some } from "../../../base/text.ts";
import type { Changes } from "../../review/changes.ts";
import { addressOf } from "../route.ts";
import { type Comments, openBox, showBoxes } from "./comments.ts";
import { tablesOf } from "./diff-table.ts";

interface Props {
  name: string;
  /** A step's commit, or the tree of uncommitted work. */
  id: string;
  /** Changes when the surviving mutants are known, at the loop's end. The diff is then fetched again. */
  survivors: number;
  /** Given if the loop can be revised now. A click on a line's number then opens a comment. */
  comments?: Comments;
}

async function fetchChanges({ name, id }: Props): Promise<Changes | string> {
  const response = await fetch(`${addressOf(name)}/changes/${id}`);
  return response.ok ? response.json() : response.text();
}

const Shown: FC<Props & { changes: Changes }> = ({ changes, id, comments }) => {
  const { text, leftOut = [], command, survived } = changes;
  const files = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => files.current?.replaceChildren(...tablesOf(text ?? "", survived)), [changes]);
  useLayoutEffect(() => {
    const diff = files.current;
    if (!diff) return;
    if (comments) showBoxes(diff, id, comments);
    else for (const box of diff.querySelectorAll(".comment")) box.remove();
    diff.onclick = ({ target }): void => {
      if (comments && target instanceof HTMLElement && target.dataset.place) openBox(target, id, comments).focus();
    };
  }, [changes, comments?.unsent.length]);
  return (
    <div class={comments && "commentable"}>
      <div ref={files} />
      {text === "" && leftOut.length === 0 && <p class="folded">No file was changed.</p>}
      {(text === undefined || leftOut.length > 0) && (
        <p class="folded">
          {text === undefined ? "This diff is too large for the page." : `Not shown: ${some(leftOut)}.`} See it with{" "}
          <code>{command}</code>
        </p>
      )}
    </div>
  );
};

const Fetched: FC<Props> = (props) => {
  const [changes, setChanges] = useState<Changes | string>("Loading…");
  useEffect(() => {
    fetchChanges(props).then(setChanges, () =>
      setChanges("The server did not answer. Close the diff, and open it again."),
    );
  }, [props.id, props.survivors]);
  return typeof changes === "string" ? <p class="folded">{changes}</p> : <Shown {...props} changes={changes} />;
};

/** A diff is fetched when it is opened. */
export const Diff: FC<Props & { label: string; isOpen: boolean }> = ({ label, isOpen: atFirst, ...props }) => {
  const [isOpen, setOpen] = useState(atFirst);
  return (
    <details
      class="diff"
      open={isOpen}
      onToggle={(event: Event) => setOpen((event.currentTarget as HTMLDetailsElement).open)}
    >
      <summary>{label}</summary>
      {isOpen && <Fetched {...props} />}
    </details>
  );
};
