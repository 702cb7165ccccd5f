// The engine's native functions, and how the bridge gives up.

export const host = globalThis.__toolcrib;
export const start = JSON.parse(host.start);

/** Where the package's files appear. */
export const ROOT = "/package";

export const printError = process.stderr.write.bind(process.stderr);

/** Ends the instance. The host shows the caller what was printed, and starts a new one for the next call. */
export function fail(reason) {
  printError(`${reason}\n`);
  host.exit(1);
}

export function errorWithCode(code, message) {
  return Object.assign(new Error(message), { code });
}

/** What the package has tried during this call that no sandbox can do. */
export const impossible = new Set();

/** The error for one such attempt. It is also added to the call's result, since servers often swallow errors. */
export function cannot(what) {
  const message = `This server tried to ${what}, which cannot work in toolcrib's sandbox.`;
  impossible.add(message);
  return errorWithCode("ERR_NOT_SUPPORTED", message);
}
