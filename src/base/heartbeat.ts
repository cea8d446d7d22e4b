import { Worker } from "node:worker_threads";
import { processWide } from "./process-wide.ts";

// A thread of its own keeps the locks fresh, so no work on the main thread can silence them. The thread stops when the
// process is suspended or dies.

const BEAT_MS = 2000;

/** Each message gives the text of a lock's owner file, or no text to end that lock's heartbeat. */
const THREAD = `Promise.all([import("node:fs"), import("node:worker_threads")]).then(([fs, { parentPort }]) => {
  const owners = new Map();
  parentPort.on("message", ({ path, owner }) => (owner ? owners.set(path, owner) : owners.delete(path)));
  setInterval(() => {
    for (const [path, owner] of owners) {
      try {
        if (fs.readFileSync(path + ".owner", "utf8") === owner) fs.utimesSync(path + ".lock", new Date(), new Date());
      } catch {
        // The main thread notices that the lock is gone.
      }
    }
  }, ${BEAT_MS});
});`;

const heart = processWide<{ thread?: Worker }>("heartbeat", {});

function startThread(): Worker {
  const thread = new Worker(THREAD, { eval: true, execArgv: [] });
  // The locks of a thread that has failed go stale, and the next lock starts a new thread.
  thread.on("error", () => {
    heart.thread = undefined;
  });
  thread.unref();
  return thread;
}

/** Keeps a lock fresh for as long as its owner file has this text. */
export function startHeartbeat(path: string, owner: string): void {
  heart.thread ??= startThread();
  heart.thread.postMessage({ path, owner });
}

export const stopHeartbeat = (path: string): void => heart.thread?.postMessage({ path });
