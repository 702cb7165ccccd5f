// Text files in granted folders. A relative path starts at the first workspace folder that is granted.

import { withHost } from "./host.js";

const READ_BYTES = 1n << 20n;

/** A whole UTF-8 file. Needs a `read` or `write` grant. */
export function readText(path) {
  return withHost(`Reading ${path}`, ({ context, preopens }) => {
    const wanted = resolve(path, context);
    // The host always offers `/`, which is empty, so that it can explain a denial.
    const [folder, prefix] = preopens
      .getDirectories()
      .map(([handle, name]) => [handle, name.replace(/\/?$/, "/")])
      .filter(([, name]) => wanted.startsWith(name))
      .reduce((best, other) => (other[1].length > best[1].length ? other : best));
    const file = folder.openAt({ symlinkFollow: true }, wanted.slice(prefix.length), {}, { read: true });

    const decoder = new TextDecoder();
    let [text, offset] = ["", 0];
    for (;;) {
      const [bytes, ended] = file.read(READ_BYTES, BigInt(offset));
      text += decoder.decode(bytes, { stream: !ended });
      offset += bytes.length;
      if (ended) return text;
    }
  });
}

/** Replaces a whole file atomically, creating missing folders. Needs a `write` grant. */
export function writeText(path, text) {
  withHost(`Writing ${path}`, ({ context, files }) => {
    files.replace(resolve(path, context), new TextEncoder().encode(text), { tag: "anything" });
  });
}

function resolve(path, context) {
  const { workspace, home } = JSON.parse(context.info());
  if (path.startsWith("~/")) return `${home ?? "/~"}${path.slice(1)}`;
  return path.startsWith("/") ? path : `${workspace?.[0] ?? ""}/${path}`;
}
