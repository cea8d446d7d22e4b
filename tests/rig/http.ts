// Requests to a running OpenCode, and its stream of events.

export function apiOf(url: string, headers: Record<string, string>) {
  return async function api(method: string, path: string, body?: object) {
    const response = await fetch(url + path, {
      method,
      headers: { "content-type": "application/json", ...headers },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text.slice(0, 300)}`);
    return text ? JSON.parse(text) : undefined;
  };
}

/** Resolves once the stream is open, with the way to close it. */
export async function listen(url: string, headers: Record<string, string>, hear: (event) => void) {
  const listening = new AbortController();
  const response = await fetch(url, { headers, signal: listening.signal });
  async function read() {
    let rest = "";
    for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
      const lines = (rest + chunk).split("\n");
      rest = lines.pop();
      for (const line of lines) if (line.startsWith("data:")) hear(JSON.parse(line.slice(5)));
    }
  }
  // The stream breaks when OpenCode is killed.
  read().catch(() => {});
  return () => listening.abort();
}
