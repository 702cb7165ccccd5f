// An MCP client for the server, which runs in this same instance and believes that it is on stdin and stdout.

import { noteStarted } from "./files.js";
import { fail, host, start } from "./host.js";
import { runMain } from "./modules.js";
import { readOutput } from "./process.js";
import { whenStalled } from "./timers.js";

const PROTOCOL = "2025-11-25";
const METHOD_NOT_FOUND = -32601;
/** MCP's log levels, by the host's. */
const LEVELS = { debug: 0, info: 1, notice: 1, warning: 2, error: 3, critical: 3, alert: 3, emergency: 3 };

const awaited = new Map();
let [lastId, connecting, isReady] = [0, undefined, false];
let onQuestion = refuse;

export function send(message) {
  process.stdin.push(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
}

/** Resolves to the whole response, which has a `result` or an `error`. */
export function request(method, params) {
  return new Promise((resolve) => {
    awaited.set(++lastId, resolve);
    send({ id: lastId, method, params });
  });
}

export function refuse({ id, method }) {
  send({ id, error: { code: METHOD_NOT_FOUND, message: `The client does not support ${method}` } });
}

/** `listener` gets the server's own requests. Without one, they are refused. */
export function listenForQuestions(listener = refuse) {
  onQuestion = listener;
}

function receive(message) {
  const { id, method, params } = message;
  if (method === undefined) {
    awaited.get(id)?.(message);
    awaited.delete(id);
  } else if (method === "ping") {
    send({ id, result: {} });
  } else if (id !== undefined) {
    onQuestion(message);
  } else if (method === "notifications/progress") {
    host.progress(Number(params.progress), params.total ?? undefined, params.message ?? undefined);
  } else if (method === "notifications/message") {
    host.log(LEVELS[params.level] ?? 1, typeof params.data === "string" ? params.data : String(JSON.stringify(params.data)));
  }
}

function parse(line) {
  try {
    return line.startsWith("{") ? JSON.parse(line) : undefined;
  } catch {
    return undefined;
  }
}

async function initialize() {
  readOutput((line) => {
    const message = parse(line);
    // Not at once: the server is still inside its call to `write`.
    if (message?.jsonrpc) queueMicrotask(() => receive(message));
    return Boolean(message?.jsonrpc);
  });
  whenStalled(() => {
    if (isReady || process.stdin.readableFlowing !== null) fail("The server stopped working without giving an answer.");
    fail("The program ended without reading its standard input, so it is not an MCP server that runs on stdio.");
  });
  // A server may go on awaiting at its top level for as long as it serves.
  runMain(start.main).catch((error) => fail(`The server failed to start: ${error}\n${error?.stack ?? ""}`));
  const { result, error } = await request("initialize", {
    protocolVersion: PROTOCOL,
    capabilities: { elicitation: { form: {} }, sampling: {} },
    clientInfo: { name: "toolcrib", version: "1" },
  });
  if (error) fail(`The server refused to start a session: ${error.message}`);
  send({ method: "notifications/initialized" });
  isReady = true;
  // Servers add tools once they know the client, and must have done so before the first request.
  await new Promise(setImmediate);
  noteStarted();
  return result;
}

/** Starts the server on first use, and resolves to its answer to `initialize`. */
export function connect() {
  return (connecting ??= initialize());
}
