// The host's interfaces, which exist only inside the sandbox.

/** A failure that the caller sees as an `isError` result. Say how to fix the call. */
export class ToolError extends Error {}

let interfaces;

/** For component.js, which alone can import them. */
export function connect(imported) {
  interfaces = imported;
}

/** Runs `work` with the interfaces, and turns the `err` of a host function into a `ToolError`. */
export function withHost(what, work) {
  if (!interfaces) throw new Error("this needs toolcrib's sandbox: try the tool with `toolcrib call --component`");
  try {
    return work(interfaces);
  } catch (error) {
    if (error?.payload === undefined) throw error;
    throw new ToolError(`${what} failed: ${error.payload.val ?? error.payload.tag ?? error.payload}`);
  }
}

/**
 * One of the operator's `env` settings.
 * @param {string} name
 * @returns {string | undefined}
 */
export function setting(name) {
  return withHost(`Reading the setting ${name}`, ({ store }) => store.get(name));
}
