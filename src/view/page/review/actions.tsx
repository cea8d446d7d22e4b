import { type Child, type FC, useEffect, useRef, useState } from "hono/jsx/dom";
import { counted } from "../../../base/text.ts";
import type { Button } from "../../review/offers.ts";
import type { Review } from "../../review/review.ts";
import { capital } from "../format.ts";
import { refresh } from "../poll.ts";
import { addressOf } from "../route.ts";
import { AskConsent, AskLimits, AskText } from "./ask.tsx";
import { type Drafts, TEXT_ACTIONS, type TextAction } from "./drafts.ts";

type Action = Button["action"];

/** An open form, and the loop's state that the user saw when they opened it. */
interface Asking {
  action: Action;
  shown: string;
}

/** Returns the reason for a refusal, or "" on success. */
async function post(name: string, action: Action, body: object): Promise<string> {
  const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`${addressOf(name)}/${action}`, request).catch(() => undefined);
  refresh();
  return response?.text() ?? "The server did not answer, so the command may not have been carried out.";
}

/** The second click of a double-click would repeat the command, or hit the button that has just taken its place. */
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail < 2 || !(event.target instanceof HTMLButtonElement)) return;
  event.preventDefault();
  event.stopPropagation();
}

/** A hint that the user has typed goes along with a command that sets the agent to work. */
const takesHint = (action: Action, { offers }: Review, drafts: Drafts): boolean =>
  (action === "resume" || action === "approve") &&
  offers.some((offer) => offer.action === "hint") &&
  drafts.textOf("hint").trim() !== "";

function labelOf({ action, label }: Button, review: Review, drafts: Drafts): string {
  const { length } = drafts.comments;
  if (action === "revise" && length > 0) return `${label}, with ${counted(length, "comment")}`;
  return takesHint(action, review, drafts) ? `${label}, with the hint` : label;
}

const Outcome: FC<{ review: Review; refusal: string }> = ({ review: { given, ticket }, refusal }) => {
  const text = refusal || (given?.isPending ? `Sending the ${given.action} command…` : given?.text);
  // Other replies only repeat what the page already shows.
  const isNews = refusal || given?.isPending || given?.failed || given?.action === "hint";
  return (
    <div role="status">
      {text && isNews && text !== ticket && (
        <pre class={refusal || given?.failed ? "said refused" : "said"}>{text}</pre>
      )}
    </div>
  );
};

/** The buttons for the commands that the loop accepts now. The most useful command comes first. */
export const Actions: FC<{ review: Review; drafts: Drafts; isLost: boolean }> = ({ review, drafts, isLost }) => {
  const { name, offers, shown, given, group } = review;
  const [asking, setAsking] = useState<Asking | undefined>(undefined);
  const [refusal, setRefusal] = useState("");
  const area = useRef<HTMLDivElement>(null);
  const isPosting = useRef(false);
  const isOff = isLost || Boolean(given?.isPending);
  const asked = offers.find(({ action }) => action === asking?.action);
  const focus = (selector: string): void => area.current?.querySelector<HTMLElement>(selector)?.focus();
  useEffect(() => focus(`[data-form="${asking?.action}"] :is(textarea, input, [type=button])`), [asking?.action]);

  async function give({ action, shown }: Asking, text?: string): Promise<void> {
    if (isPosting.current || given?.isPending) return;
    isPosting.current = true;
    const hint = takesHint(action, review, drafts) ? drafts.send("hint") : undefined;
    const why = await post(name, action, { shown, text, hint });
    isPosting.current = false;
    setRefusal(why);
    // After a refusal a form with typed values stays open.
    if (!why || !text) setAsking(undefined);
    // The button may disappear when the state changes, so move the focus to its container.
    if (!why) area.current?.focus();
  }
  function choose({ action, takesText, needsConsent }: Button): void {
    if (isOff) return;
    setRefusal("");
    if (takesText || needsConsent) setAsking({ action, shown });
    else void give({ action, shown });
  }
  function close(action: Action): void {
    focus(`[data-action="${action}"]`);
    setAsking(undefined);
    setRefusal("");
  }
  // Typed text applies to the loop's state at the time of sending, not at the time that the form was opened.
  const textForm = (action: TextAction): Child => (
    <AskText
      key={action}
      action={action}
      drafts={drafts}
      give={(text) => give({ action, shown }, text)}
      onInput={(text) => {
        drafts.saveText(action, text);
        setAsking({ action, shown });
      }}
      close={() => {
        drafts.saveText(action, "");
        close(action);
      }}
    />
  );
  return (
    <div class="actions" ref={area} tabindex={-1} onClickCapture={ignoreSecondClick}>
      <ul class="stack">
        {offers.map((offer, index) => (
          <li key={offer.action} class="column">
            <button
              type="button"
              class={index === 0 && group === "needs you" && !offer.needsConsent ? "primary" : ""}
              data-action={offer.action}
              aria-disabled={String(isOff)}
              onClick={() => choose(offer)}
            >
              {labelOf(offer, review, drafts)}
            </button>
            {capital(offer.description) !== offer.label && <small>{capital(offer.description)}</small>}
          </li>
        ))}
      </ul>
      {asking && asked?.needsConsent && (
        <AskConsent key={asked.action} offer={asked} give={() => give(asking)} close={() => close(asked.action)} />
      )}
      {asked?.limits && (
        <AskLimits
          limits={asked.limits}
          give={(text) => give({ action: "budget", shown }, text)}
          close={() => close("budget")}
        />
      )}
      <div>{TEXT_ACTIONS.filter((action) => action === asking?.action || drafts.textOf(action)).map(textForm)}</div>
      <Outcome review={review} refusal={refusal} />
    </div>
  );
};
