import { type FC, useLayoutEffect, useRef } from "hono/jsx/dom";
import { some } from "../../../base/text.ts";
import type { Changes } from "../../review/changes.ts";
import { useFetched } from "../poll.ts";
import { addressOf } from "../route.ts";
import { Fold } from "./cards.tsx";
import { allowComments } from "./comments.ts";
import { tablesOf } from "./diff-table.ts";
import type { Drafts } from "./drafts.ts";

/** The user may edit a paused loop's files at any time. Reading them takes a `git status`, so it is done less often. */
const PRESENT_EVERY_MS = 2000;

interface Props {
  name: string;
  /** A commit, the tree of uncommitted work, or "present" for the files as they are. */
  id: string;
  /** Changes when the surviving mutants are known, at the loop's end. The diff is then fetched again. */
  version?: number;
  /** Given if the loop can be revised now. The lines then take comments. */
  drafts?: Drafts;
}

const Shown: FC<Props & { changes: Changes }> = ({ changes, id, drafts }) => {
  const { text, leftOut = [], command, survived } = changes;
  const files = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => files.current?.replaceChildren(...tablesOf(text ?? "", survived)), [changes]);
  useLayoutEffect(() => allowComments(files.current as HTMLElement, id, drafts), [changes, drafts?.comments.length]);
  return (
    <div class={drafts && "commentable"}>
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
  const { name, id, version } = props;
  const everyMs = id === "present" ? PRESENT_EVERY_MS : undefined;
  const changes = useFetched<Changes>(`${addressOf(name)}/changes/${id}`, version, everyMs);
  return typeof changes === "string" ? <p class="folded">{changes}</p> : <Shown {...props} changes={changes} />;
};

/** A diff is fetched when it is opened. */
export const Diff: FC<Props & { label: string; isOpen: boolean }> = ({ label, isOpen, ...props }) => (
  <Fold kind="diff" summary={label} isOpen={isOpen}>
    <Fetched {...props} />
  </Fold>
);
