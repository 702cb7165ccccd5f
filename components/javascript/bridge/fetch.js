// `fetch` and `Request` as Node has them. The runtime's follow a browser's rules, and leave out some of those.

import { track } from "./requests.js";

const { fetch: send, Request: RuntimeRequest } = globalThis;
const REDIRECTS = [301, 302, 303, 307, 308];
const MAX_REDIRECTS = 20;
const CREDENTIALS = ["authorization", "cookie", "proxy-authorization"];

const defined = (options) => Object.fromEntries(Object.entries(options ?? {}).filter(([, value]) => value !== undefined));

/** One set of options, from a request and those that override it. */
function merge(resource, options) {
  if (!(resource instanceof RuntimeRequest)) return defined(options);
  return { ...resource._options, headers: resource.headers, body: resource._body, ...defined(options) };
}

const urlOf = (resource) => (resource instanceof RuntimeRequest ? resource.url : String(resource));

export class Request extends RuntimeRequest {
  constructor(resource, options) {
    super(new URL(urlOf(resource)).href, merge(resource, options));
  }

  get body() {
    if (this._body === undefined || this._body === null) return null;
    const wasUsed = this._bodyUsed;
    const stream = super.body;
    this._bodyUsed = wasUsed;
    return stream;
  }

  clone() {
    return new Request(super.clone());
  }
}

/** The body in a form that can be sent twice, with its type set if it has one. */
async function repeatable(body, headers) {
  const setType = (type) => headers.has("content-type") || headers.set("content-type", type);
  if (body === undefined || body === null || body instanceof FormData) return body;
  if (body instanceof ArrayBuffer || ArrayBuffer.isView(body)) return body;
  if (body instanceof Blob) {
    if (body.type) setType(body.type);
    return body.arrayBuffer();
  }
  if (body[Symbol.asyncIterator]) return Buffer.concat(await Array.fromAsync(body, (chunk) => Buffer.from(chunk)));
  setType(`${body instanceof URLSearchParams ? "application/x-www-form-urlencoded" : "text/plain"};charset=UTF-8`);
  return String(body);
}

async function follow(url, { method = "GET", redirect = "follow", signal, ...options }) {
  const headers = new Headers(options.headers);
  // Nothing that is asked for here needs decompressing, and some APIs refuse a request with no agent.
  headers.delete("accept-encoding");
  if (!headers.has("user-agent")) headers.set("user-agent", "node");
  let body = await repeatable(options.body, headers);
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await send(url.origin + url.pathname + url.search.replace(/^\?$/, ""), { method, headers, body, signal, redirect: "manual" });
    const { status } = response;
    const location = REDIRECTS.includes(status) && response.headers.get("location");
    if (!location || redirect === "manual") return finish(response, url, redirects > 0);
    await response.body.cancel();
    if (redirect === "error") throw new Error("unexpected redirect");
    const next = new URL(location, url);
    if (next.origin !== url.origin) CREDENTIALS.forEach((name) => headers.delete(name));
    if (status === 303 ? method !== "HEAD" : status < 303 && method.toUpperCase() === "POST") {
      [method, body] = ["GET", undefined];
      headers.delete("content-type");
    }
    url = next;
  }
  throw new Error("redirect count exceeded");
}

/** A few servers compress although they were not asked to. */
function finish(response, url, redirected) {
  const coding = response.headers.get("content-encoding");
  const isPacked = coding === "gzip" || coding === "deflate";
  const plain = isPacked ? new Response(response.body.pipeThrough(new DecompressionStream(coding)), response) : response;
  return Object.defineProperties(plain, { url: { value: url.href }, redirected: { value: redirected } });
}

export async function fetch(resource, overrides) {
  const [url, options, ours] = [new URL(urlOf(resource)), merge(resource, overrides), new AbortController()];
  if (url.protocol === "data:") return fromData(url);
  const signal = options.signal ? AbortSignal.any([options.signal, ours.signal]) : ours.signal;
  const response = follow(url, { ...options, signal }).catch((cause) => {
    throw signal.aborted ? cause : new TypeError("fetch failed", { cause });
  });
  track(response, () => ours.abort());
  return response;
}

function fromData({ href }) {
  const [, type, base64, data] = href.match(/^data:([^,]*?)(;base64)?,([^#]*)/s);
  const body = Buffer.from(decodeURIComponent(data), base64 ? "base64" : "utf8");
  return new Response(body, { statusText: "OK", headers: { "content-type": type || "text/plain;charset=US-ASCII" } });
}
