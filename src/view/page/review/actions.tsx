import { type FC, useRef, useState } from "hono/jsx/dom";
import { counted } from "../../../base/text.ts";
import type { Button } from "../../review/offers.ts";
import type { Review } from "../../review/review.ts";
import { capital } from "../format.ts";
import { refresh } from "../poll.ts";
import { addressOf } from "../route.ts";
import { Ask } from "./ask.tsx";
import type { LineComment } from "./comments.ts";

/** An action, and the loop's state that the user saw when they chose it. */
interface Choice {
  offer: Button;
  shown: string;
}

/** Returns the reason for a refusal, or "" on success. */
async function post(name: string, { offer, shown }: Choice, text?: string): Promise<string> {
  const sent = {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ shown, text }),
  };
  const response = await fetch(`${addressOf(name)}/${offer.action}`, sent).catch(() => undefined);
  refresh();
  return response?.text() ?? "The server did not answer, so the command may not have been carried out.";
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
export const Actions: FC<{ review: Review; comments: LineComment[]; isLost: boolean }> = ({
  review,
  comments,
  isLost,
}) => {
  const { name, offers, shown, given, group } = review;
  const [asking, setAsking] = useState<Choice | undefined>(undefined);
  const [refusal, setRefusal] = useState("");
  const area = useRef<HTMLDivElement>(null);
  const isOff = isLost || Boolean(given?.isPending);
  const give = async (choice: Choice, text?: string): Promise<void> => {
    const why = await post(name, choice, text);
    setRefusal(why);
    // After a refusal the form stays open, so that the typed text is not lost.
    if (!why || !choice.offer.takes) setAsking(undefined);
    // The button may disappear when the state changes, so move the focus to its container.
    if (!why) area.current?.focus();
  };
  const choose = (offer: Button): void => {
    if (isOff) return;
    setRefusal("");
    if (offer.takes || offer.needsConsent) setAsking({ offer, shown });
    else void give({ offer, shown });
  };
  const cancel = (): void => {
    area.current?.querySelector<HTMLElement>(`[data-action="${asking?.offer.action}"]`)?.focus();
    setAsking(undefined);
  };
  return (
    <div class="actions" ref={area} tabindex={-1}>
      <ul>
        {offers.map((offer, index) => (
          <li key={offer.action}>
            <button
              type="button"
              class={index === 0 && group === "needs you" && !offer.needsConsent ? "primary" : ""}
              data-action={offer.action}
              aria-disabled={String(isOff)}
              onClick={() => choose(offer)}
            >
              {offer.label}
              {offer.takes === "revision" && comments.length > 0 && `, with ${counted(comments.length, "comment")}`}
            </button>
            {capital(offer.description) !== offer.label && <small>{capital(offer.description)}</small>}
          </li>
        ))}
      </ul>
      {asking && (
        <Ask
          key={asking.offer.action}
          offer={asking.offer}
          comments={comments}
          budget={review.loop?.budget}
          // Typed text applies to the loop's state at the time of sending, not at the time that the form was opened.
          give={(text) => give(asking.offer.takes ? { ...asking, shown } : asking, text)}
          cancel={cancel}
        />
      )}
      <Outcome review={review} refusal={refusal} />
    </div>
  );
};
