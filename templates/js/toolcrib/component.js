// The component's exports. This module's body runs once, during the build; each call gets a copy of the result.

import * as context from "toolcrib:tool/context@1.0.0";
import * as database from "toolcrib:tool/database@1.0.0";
import * as files from "toolcrib:tool/files@1.0.0";
import * as store from "wasi:config/store@0.2.0-rc.1";
import * as preopens from "wasi:filesystem/preopens@0.2.0";

import * as project from "../tools.js";
import { definitions } from "./definition.js";
import { ToolError, connect } from "./host.js";

connect({ context, database, files, preopens, store });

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
  const frames = error.stack.split("\n").filter((frame) => frame && !/toolcrib\/|initializer\.js/.test(frame));
  return [`The tool crashed with an exception.\n\n${error}`, ...frames].join("\n  at ");
}
