// Write toolcrib tools as functions. They stay plain functions, so tests call them directly.

export { Database } from "./database.js";
export { tool } from "./definition.js";
export { readText, writeText } from "./files.js";
export { ToolError, setting } from "./host.js";
