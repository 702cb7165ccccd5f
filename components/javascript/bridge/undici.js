// Takes the place of the undici package, which speaks HTTP over raw sockets. The host chooses routes and proxies.

import { EventEmitter } from "node:events";
import { Readable } from "node:stream";

export const { Headers, Request, Response, FormData, File } = globalThis;

export function fetch(resource, options) {
  return globalThis.fetch(resource, options);
}

export class Dispatcher extends EventEmitter {
  #origin;

  /** A pool or a client is given its origin first. */
  constructor(origin) {
    super();
    this.#origin = origin;
  }

  request({ origin = this.#origin, path, ...options }) {
    return request(new URL(path, origin), options);
  }

  compose() {
    return this;
  }

  async close() {}

  async destroy() {}
}

export {
  Dispatcher as Agent,
  Dispatcher as Client,
  Dispatcher as EnvHttpProxyAgent,
  Dispatcher as Pool,
  Dispatcher as ProxyAgent,
  Dispatcher as RetryAgent,
};

export const getGlobalDispatcher = () => new Dispatcher();
export function setGlobalDispatcher() {}
export const buildConnector = () => () => {};

const passOn = () => (dispatch) => dispatch;
export const interceptors = { decompress: passOn, dns: passOn, redirect: passOn, retry: passOn };
export const errors = { UndiciError: class UndiciError extends Error {} };

export async function request(address, { query, ...options } = {}) {
  const url = new URL(address);
  for (const [name, value] of Object.entries(query ?? {})) url.searchParams.append(name, value);
  const response = await fetch(url, { ...options, redirect: "manual" });
  const bytes = Buffer.from(await response.arrayBuffer());
  const body = Object.assign(Readable.from([bytes], { objectMode: false }), {
    arrayBuffer: async () => new Uint8Array(bytes).buffer,
    text: async () => bytes.toString(),
    json: async () => JSON.parse(bytes.toString()),
    dump: async () => {},
  });
  return { statusCode: response.status, headers: Object.fromEntries(response.headers), trailers: {}, body };
}
