// The bridge between the component's exports and the package.

import "./globals.js";
import "./process.js";
import "./files.js";
import { fail, impossible, start } from "./host.js";
import * as project from "./project.js";
import { finishRequests } from "./requests.js";
import * as server from "./server.js";
import { pause, resume } from "./timers.js";

const operations = start.protocol === "stdio" ? server : project;

/** Resolves to an object with `value`, `error` or `needs`. The package's code runs only until then. */
export async function answer(operation, first, second) {
  impossible.clear();
  resume();
  try {
    const reply = await operations[operation](first, second);
    await finishRequests();
    return withNotes(operation, reply);
  } catch (error) {
    fail(error instanceof Error ? `${error}\n${error.stack}` : String(error));
  } finally {
    await pause();
  }
}

function withNotes(operation, reply) {
  const told = reply.error ?? (operation === "call" && reply.value ? reply.value[0].map(([, text]) => text).join() : "");
  for (const note of impossible) {
    if (told.includes(note)) continue;
    if (reply.error !== undefined) reply.error += `\n\n${note}`;
    else if (operation === "call") reply.value?.[0].push([true, note]);
  }
  return reply;
}
