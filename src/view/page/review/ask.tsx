import { type Child, type FC, useState } from "hono/jsx/dom";
import type { Button } from "../../review/offers.ts";
import { capital } from "../format.ts";
import type { Drafts, TextAction } from "./drafts.ts";

// The forms that ask for a text, for limits, or for consent.

interface Handlers {
  give(text?: string): void;
  close(): void;
}

interface FormProps {
  action: Button["action"];
  submit: string;
  isDanger?: boolean;
  /** The form has typed text, so Escape must not close it. */
  hasText?: boolean;
  onSubmit(fields: FormData): void;
  close(): void;
  children: Child;
}

const Form: FC<FormProps> = ({ action, submit, isDanger, hasText, onSubmit, close, children }) => (
  <form
    class="ask stack"
    data-form={action}
    aria-label={submit}
    onSubmit={(event: Event) => {
      event.preventDefault();
      onSubmit(new FormData(event.target as HTMLFormElement));
    }}
    onKeyDown={({ key }: KeyboardEvent) => key === "Escape" && !hasText && close()}
  >
    {children}
    <div class="bar">
      <button type="submit" class={isDanger ? "danger" : "primary"}>
        {submit}
      </button>
      <button type="button" onClick={close}>
        {hasText ? "Discard" : "Cancel"}
      </button>
    </div>
  </form>
);

const WORDS: Record<TextAction, { question: string; submit: string }> = {
  hint: { question: "What the agent should know", submit: "Send the hint" },
  revise: { question: "What should change. The first line is the step's title", submit: "Send the revision" },
};

export const AskText: FC<Handlers & { action: TextAction; drafts: Drafts; onInput(text: string): void }> = (props) => {
  const { action, drafts, give, close, onInput } = props;
  const [atFirst] = useState(drafts.textOf(action));
  const { question, submit } = WORDS[action];
  const comments = action === "revise" ? drafts.comments : [];
  const hasText = drafts.textOf(action) !== "";
  return (
    <Form action={action} submit={submit} hasText={hasText} onSubmit={() => give(drafts.send(action))} close={close}>
      <label>
        {question}
        <textarea
          rows={3}
          dir="auto"
          required={comments.length === 0}
          value={atFirst}
          onInput={({ target }: Event) => onInput((target as HTMLTextAreaElement).value)}
        />
      </label>
      {comments.map(({ place, text }) => (
        <small class="prose">
          <code>{place}</code> <bdi>{text}</bdi>
        </small>
      ))}
    </Form>
  );
};

const asArguments = (fields: FormData): string =>
  [...fields].flatMap(([name, value]) => (value ? `${name}=${value}` : [])).join(" ");

export const AskLimits: FC<Handlers & Required<Pick<Button, "limits">>> = ({ limits, give, close }) => (
  <Form action="budget" submit="Set the limits" onSubmit={(fields) => give(asArguments(fields))} close={close}>
    <div class="bar">
      <label>
        Actions
        <input name="maxActions" type="number" min="1" step="1" value={limits.maxActions} />
      </label>
      <label>
        Dollars
        <input name="maxCostUsd" type="number" min="0" step="any" value={limits.maxCostUsd} />
      </label>
    </div>
  </Form>
);

export const AskConsent: FC<Handlers & { offer: Button }> = ({ offer, give, close }) => (
  <Form
    action={offer.action}
    submit={`Yes, ${offer.label.toLowerCase()}`}
    isDanger
    onSubmit={() => give()}
    close={close}
  >
    <p>{capital(offer.description)}?</p>
    {offer.warning && <p class="notice">{offer.warning}</p>}
  </Form>
);
