// HTTP requests belong to the call that made them, which is what the host checks and audits. None outlasts it.

/** How long a finished call waits for the answers to requests that it did not wait for itself. */
const GRACE_MS = 500;

const unanswered = new Set();
const cancellers = [];

export function track(answered, cancel) {
  const forget = () => void unanswered.delete(settled);
  const settled = answered.then(forget, forget);
  unanswered.add(settled);
  cancellers.push(cancel);
}

export async function finishRequests() {
  if (unanswered.size > 0) {
    let timer;
    await Promise.race([Promise.all(unanswered), new Promise((resolve) => (timer = setTimeout(resolve, GRACE_MS)))]);
    clearTimeout(timer);
  }
  for (const cancel of cancellers.splice(0)) cancel();
}

/** Tracks the requests of `node:http` and `node:https`. */
export function trackClientRequests({ ClientRequest: { prototype } }) {
  const { end } = prototype;
  prototype.end = function (...args) {
    // The engine has no Brotli or Zstandard.
    if (!this.headersSent && /br|zstd/.test(this.getHeader("accept-encoding"))) this.setHeader("accept-encoding", "gzip");
    let closed = false;
    this.once("close", () => (closed = true));
    const answered = new Promise((resolve) => this.once("response", resolve).once("close", resolve));
    track(answered, () => closed || this.res?.complete || this.on("error", () => {}).destroy());
    return end.apply(this, args);
  };
}
