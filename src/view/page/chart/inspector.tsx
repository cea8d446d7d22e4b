import { type FC, useEffect, useRef, useState } from "hono/jsx/dom";
import { remember, remembered } from "../cookie.ts";

const HOSTED = "https://stately.ai/inspect";
/** An iframe does not report a failed load, so the only sign of failure is that no inspector answers in time. */
const TIMEOUT_MS = 5000;

type Status = "loading" | "silent" | "connected";

/** Each time that the inspector connects, sends it the current states and then every update. */
function relay(frame: HTMLIFrameElement, { address, loop }: Attempt, tell: (status: Status) => void): () => void {
  const { origin } = new URL(address);
  const timer = setTimeout(() => tell("silent"), TIMEOUT_MS);
  let source: EventSource | undefined;
  const hear = (message: MessageEvent): void => {
    const isOurs = message.source === frame.contentWindow && message.origin === origin;
    if (!isOurs || message.data?.type !== "@statelyai.connected") return;
    clearTimeout(timer);
    tell("connected");
    source?.close();
    source = new EventSource(loop ? `stately?loop=${encodeURIComponent(loop)}` : "stately");
    source.onmessage = ({ data }): void => frame.contentWindow?.postMessage(JSON.parse(data), origin);
  };
  addEventListener("message", hear);
  frame.src = address;
  return () => {
    clearTimeout(timer);
    removeEventListener("message", hear);
    source?.close();
  };
}

/** One attempt to load the inspector. The iframe stays after a timeout, because a slow inspector may still answer. */
interface Attempt {
  address: string;
  /** The loop whose page was open. */
  loop?: string;
  status: Status;
  count: number;
}

const Frame: FC<Attempt & { tell(status: Status): void }> = ({ tell, ...attempt }) => {
  const frame = useRef<HTMLIFrameElement>(null);
  useEffect(() => relay(frame.current as HTMLIFrameElement, attempt, tell), []);
  return (
    <iframe
      ref={frame}
      title="Stately inspector"
      data-status={attempt.status}
      sandbox="allow-scripts allow-same-origin"
    />
  );
};

const Consent: FC<{ tried?: Attempt; load(address: string): void }> = ({ tried, load }) => {
  const address = useRef<HTMLInputElement>(null);
  const submit = (event: Event): void => {
    event.preventDefault();
    load(new URL(address.current?.value ?? "").href);
  };
  useEffect(() => void Object.assign(address.current ?? {}, { value: remembered("inspector") ?? HOSTED }), []);
  return (
    <form onSubmit={submit} hidden={tried?.status === "connected"}>
      <p>
        The inspector is a page hosted by Stately. It will be given the charts, with your functions' names and
        conditions; the names of their states, events and pauses; and counts of steps, attempts, actions, tokens and
        cost.
      </p>
      <p class="muted">It gets no goal, title, prompt, diff, file or check output.</p>
      <label>
        Address
        <input ref={address} type="url" pattern="https?://.+" required />
      </label>
      <p role="status" class="muted">
        {tried?.status === "loading" && "Waiting for the inspector…"}
      </p>
      {tried?.status === "silent" && (
        <p role="alert" class="alert">
          No inspector answers at {tried.address}. Check the address and your network, and try again.
        </p>
      )}
      <button type="submit" class="primary">
        Load the inspector
      </button>
    </form>
  );
};

/** Nothing is loaded or sent until the user has confirmed. Closing the dialog ends the feed. */
export const Inspector: FC<{ loop?: string }> = ({ loop }) => {
  const dialog = useRef<HTMLDialogElement>(null);
  const [tried, setTried] = useState<Attempt | undefined>(undefined);
  const load = (address: string): void => {
    remember("inspector", address);
    setTried({ address, loop, status: "loading", count: (tried?.count ?? 0) + 1 });
  };
  return (
    <div>
      <button type="button" onClick={() => dialog.current?.showModal()}>
        Stately inspector
      </button>
      <dialog ref={dialog} class="card stately" aria-label="Stately inspector" onClose={() => setTried(undefined)}>
        <div class="bar">
          <h2>Stately inspector</h2>
          <button type="button" class="aside" onClick={() => dialog.current?.close()}>
            Close
          </button>
        </div>
        <Consent tried={tried} load={load} />
        {tried && <Frame key={tried.count} {...tried} tell={(status) => setTried({ ...tried, status })} />}
      </dialog>
    </div>
  );
};
