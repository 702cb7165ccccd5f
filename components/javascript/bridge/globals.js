// The globals that Node has and the runtime lacks, or has in another form.

import { Request, fetch } from "./fetch.js";
import { cannot } from "./host.js";
import "./locale.js";

const builtin = (name) => process.getBuiltinModule(name);

/** The whole input is transformed at its end. */
function compressing(functions) {
  return class extends TransformStream {
    constructor(format) {
      if (!Object.hasOwn(functions, format)) throw new TypeError(`Unsupported compression format: ${format}`);
      const chunks = [];
      super({
        transform: (chunk) => void chunks.push(Buffer.from(chunk)),
        flush: (controller) => controller.enqueue(new Uint8Array(builtin("zlib")[functions[format]](Buffer.concat(chunks)))),
      });
    }
  };
}

/** There is no other thread to hear it. */
class BroadcastChannel extends EventTarget {
  postMessage() {}

  close() {}

  ref() {}

  unref() {}
}

class MessageEvent extends Event {
  constructor(type, { data = null, origin = "", lastEventId = "", ...options } = {}) {
    super(type, options);
    Object.assign(this, { data, origin, lastEventId });
  }
}

function WebSocket() {
  throw cannot("open a WebSocket (only HTTP requests are possible)");
}

Object.assign(globalThis, {
  BroadcastChannel,
  CompressionStream: compressing({ gzip: "gzipSync", deflate: "deflateSync", "deflate-raw": "deflateRawSync" }),
  DecompressionStream: compressing({ gzip: "gunzipSync", deflate: "inflateSync", "deflate-raw": "inflateRawSync" }),
  MessageEvent,
  Performance: performance.constructor,
  Request,
  WebSocket,
  fetch,
  navigator: { userAgent: "Node.js/22", platform: "linux", language: "en-US", languages: ["en-US"], hardwareConcurrency: 1 },
});

// Libraries that find these take themselves to be in a browser.
delete globalThis.XMLHttpRequest;
delete globalThis.self;

for (const name of ["PerformanceEntry", "PerformanceObserver"]) {
  Object.defineProperty(globalThis, name, { configurable: true, get: () => builtin("perf_hooks")[name] });
}
