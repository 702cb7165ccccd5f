#!/usr/bin/env node
// An MCP server on stdio with no dependencies. Its tool `run` evaluates the body of an async function.

import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const AsyncFunction = (async () => {}).constructor;
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const asked = new Map();
const ask = (method, params) =>
  new Promise((resolve) => {
    asked.set(`q${asked.size}`, resolve);
    send({ id: `q${asked.size - 1}`, method, params });
  });
const scope = { state: {}, send, ask, require: createRequire(import.meta.url) };

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {}, prompts: {}, resources: {} },
    serverInfo: { name: "scripted", version: "1" },
  }),
  "tools/list": () => ({
    tools: [
      { name: "run", inputSchema: { type: "object", properties: { code: { type: "string" } } } },
      { name: "own.name", inputSchema: { type: "object" } },
      { name: "broken", inputSchema: { type: "object", required: "yes" } },
    ],
  }),
  async "tools/call"({ name, arguments: { code } }) {
    try {
      const value = name === "run" ? await new AsyncFunction(...Object.keys(scope), code)(...Object.values(scope)) : name;
      return { content: [{ type: "text", text: typeof value === "string" ? value : String(JSON.stringify(value)) }] };
    } catch (error) {
      return { content: [{ type: "text", text: String(error) }], isError: true };
    }
  },
  "prompts/list": () => ({ prompts: [{ name: "greet", arguments: [{ name: "who" }] }] }),
  "prompts/get": ({ arguments: { who } }) => ({ messages: [{ role: "user", content: { type: "text", text: `Greet ${who}` } }] }),
  "resources/list": () => ({ resources: [{ uri: "scripted://state", name: "state" }] }),
  "resources/read": ({ uri }) => ({ contents: [{ uri, text: JSON.stringify(scope.state) }] }),
};

async function answer({ id, method, params, result, error }) {
  if (!method) return asked.get(id)(result ?? error);
  if (id === undefined) return;
  send(methods[method] ? { id, result: await methods[method](params) } : { id, error: { code: -32601, message: "unknown" } });
}

createInterface({ input: process.stdin }).on("line", (line) => answer(JSON.parse(line)));
