import { type FC, useEffect, useRef, useState } from "hono/jsx/dom";

const HOSTED = "https://stately.ai/inspect";

/** Each time that the inspector says it listens, it is given the present and then all that follows. */
function relay(frame: HTMLIFrameElement, address: string): () => void {
  const { origin } = new URL(address);
  let source: EventSource | undefined;
  const hear = (message: MessageEvent): void => {
    const isOurs = message.source === frame.contentWindow && message.origin === origin;
    if (!isOurs || message.data?.type !== "@statelyai.connected") return;
    source?.close();
    source = new EventSource("stately");
    source.onmessage = ({ data }): void => frame.contentWindow?.postMessage(JSON.parse(data), origin);
  };
  addEventListener("message", hear);
  frame.src = address;
  return () => {
    removeEventListener("message", hear);
    source?.close();
  };
}

const Frame: FC<{ address: string }> = ({ address }) => {
  const frame = useRef<HTMLIFrameElement>(null);
  useEffect(() => relay(frame.current as HTMLIFrameElement, address), [address]);
  return <iframe ref={frame} title="Stately inspector" sandbox="allow-scripts allow-same-origin" />;
};

const Consent: FC<{ open(address: string): void }> = ({ open }) => {
  const submit = (event: Event): void => {
    event.preventDefault();
    open(String(new FormData(event.target as HTMLFormElement).get("address")));
  };
  return (
    <form onSubmit={submit}>
      <p>
        The inspector is a page hosted by Stately. It will be given the charts, with your functions' names and
        conditions; the names of their states, events and pauses; and counts of steps, attempts, actions, tokens and
        cost.
      </p>
      <p class="muted">It gets no goal, title, prompt, diff, file or check output.</p>
      <label>
        Address
        <input name="address" type="url" pattern="https?://.+" required value={HOSTED} />
      </label>
      <button type="submit" class="primary">
        Load the inspector
      </button>
    </form>
  );
};

/** Nothing is loaded or sent until the user has read what will be, and closing ends both. */
export const Inspector: FC = () => {
  const dialog = useRef<HTMLDialogElement>(null);
  const [address, setAddress] = useState("");
  return (
    <div>
      <button type="button" onClick={() => dialog.current?.showModal()}>
        Stately inspector
      </button>
      <dialog ref={dialog} class="card" aria-label="Stately inspector" onClose={() => setAddress("")}>
        <header>
          <h2>Stately inspector</h2>
          <button type="button" onClick={() => dialog.current?.close()}>
            Close
          </button>
        </header>
        {address ? <Frame address={address} /> : <Consent open={setAddress} />}
      </dialog>
    </div>
  );
};
