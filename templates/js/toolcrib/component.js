// The component's exports, as toolcrib's JavaScript engine calls them.

import * as host from "toolcrib:host@1";

import * as project from "../tools.js";
import { definitions } from "./definition.js";
import { ToolError, connect } from "./host.js";

connect(host);

const offered = Object.entries(project).filter(([, value]) => definitions.has(value));
const description = JSON.stringify({
  format: 1,
  description: project.description,
  tools: offered.map(([name, run]) => ({ name, ...definitions.get(run) })),
  grants: project.grants,
});

export const tools = {
  describe: () => description,

  async call(name, args) {
    try {
      return output(await project[name](JSON.parse(args)));
    } catch (error) {
      throw { tag: "message", val: explain(error) };
    }
  },
};

function output(result) {
  if (result === undefined) return { content: [{ tag: "text", val: "Done." }] };
  // As digits, since a client could not read one back as a number.
  const json = JSON.stringify(result, (_, value) => (typeof value === "bigint" ? String(value) : value));
  return {
    content: result && typeof result === "string" ? [{ tag: "text", val: result }] : [],
    // MCP's structured content is an object, so other values go under `result`.
    structured: json.startsWith("{") ? json : `{"result":${json}}`,
  };
}

function explain(error) {
  if (error instanceof ToolError) return error.message;
  if (!(error instanceof Error)) return typeof error === "string" ? error : String(JSON.stringify(error));
  const frames = error.stack.split("\n").filter((frame) => /\/package\/(?!toolcrib\/)/.test(frame));
  return [`The tool crashed with an exception.\n\n${error}`, ...frames].join("\n").replaceAll("file:///package/", "");
}
