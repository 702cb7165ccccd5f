// The component's exports, for a package that is an MCP server.

import { connect, request } from "./connection.js";
import { fail, start } from "./host.js";
import { exchange } from "./questions.js";

const RESOURCE_NOT_FOUND = -32002;

const ownName = (name) => (Object.hasOwn(start.renamed, name) ? start.renamed[name] : name);

/** Every page of a list. A server may declare a capability and then not have the method. */
async function list(method, key, isRequired) {
  const items = [];
  for (let cursor; ; ) {
    const { result, error } = await request(method, cursor ? { cursor } : {});
    if (error && isRequired) fail(`The server could not list its ${key}: ${error.message}`);
    items.push(...(result?.[key] ?? []));
    if (!result?.nextCursor || result.nextCursor === cursor) return items;
    cursor = result.nextCursor;
  }
}

/** The server's lists, as it gave them. */
export async function describe() {
  const { capabilities = {} } = await connect();
  const listed = async (capability, method, key) => (capabilities[capability] ? list(method, key, key === "tools") : []);
  const lists = {
    tools: await list("tools/list", "tools", Boolean(capabilities.tools)),
    prompts: await listed("prompts", "prompts/list", "prompts"),
    resources: await listed("resources", "resources/list", "resources"),
    resourceTemplates: await listed("resources", "resources/templates/list", "resourceTemplates"),
  };
  return { value: JSON.stringify(lists) };
}

async function forward(method, params, convert) {
  const { result, error, needs } = await exchange(method, params);
  if (needs) return { needs };
  return error ? { error: String(error.message), code: error.code } : convert(result ?? {});
}

export function call(name, args) {
  return forward("tools/call", { name: ownName(name), arguments: JSON.parse(args) }, (result) => {
    const { content = [], structuredContent, isError } = result;
    const isText = (block) => block.type === "text" && typeof block.text === "string" && (isError || !block.annotations);
    const blocks = content.map((block) => [isText(block), isText(block) ? block.text.toWellFormed() : JSON.stringify(block)]);
    const structured = structuredContent ? JSON.stringify(structuredContent) : undefined;
    if (!isError) return { value: [blocks, structured] };
    return { error: blocks.map(([, text]) => text).join("\n") || structured || "The tool failed, and did not say why." };
  });
}

export async function readResource(uri) {
  const reply = await forward("resources/read", { uri }, ({ contents }) => ({ value: JSON.stringify(contents ?? []) }));
  return reply.code === RESOURCE_NOT_FOUND ? {} : reply;
}

export function getPrompt(name, args) {
  const params = { name: ownName(name), arguments: JSON.parse(args) };
  return forward("prompts/get", params, ({ messages }) => ({ value: JSON.stringify(messages ?? []) }));
}

export async function complete(json) {
  if (!(await connect()).capabilities?.completions) return { value: [] };
  const params = JSON.parse(json);
  if (params.ref.name) params.ref.name = ownName(params.ref.name);
  return forward("completion/complete", params, ({ completion }) => ({ value: completion?.values?.map(String) ?? [] }));
}
