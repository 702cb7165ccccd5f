// The host's functions, which exist only inside the sandbox.

import { env } from "node:process";

/** A failure that the caller sees as an `isError` result. Say how to fix the call. */
export class ToolError extends Error {}

let interfaces;

/** For component.js, which alone can import them. */
export function connect(imported) {
  interfaces = imported;
}

/** Runs `work` with the interfaces, and turns a failure into a `ToolError`. */
export function withHost(what, work) {
  if (!interfaces) throw new Error("this needs toolcrib's sandbox: try the tool with `toolcrib call --component`");
  try {
    return work(interfaces);
  } catch (error) {
    throw new ToolError(`${what} failed: ${error.message}`);
  }
}

/**
 * One of the operator's `env` settings.
 * @param {string} name
 * @returns {string | undefined}
 */
export function setting(name) {
  return env[name];
}
