// The component's exports, for a project of `toolcrib new`. Its main module exports `tools`, as the WIT has it.

import { define } from "./builtins.js";
import { fail, host, start } from "./host.js";
import { runMain } from "./modules.js";
import { whenStalled } from "./timers.js";

// Packed projects import this, so it can only ever gain functions.
define("toolcrib:host@1", () => ({ info: host.info, openDatabase: host.openDatabase, replaceFile: host.replaceFile }));

let loading;

async function tools() {
  whenStalled(() => fail("The tool is waiting for a promise that nothing can settle."));
  return (await (loading ??= runMain(start.main))).tools;
}

export async function describe() {
  return { value: (await tools()).describe() };
}

export async function call(name, args) {
  const exported = await tools();
  try {
    const { content, structured } = await exported.call(name, args);
    return { value: [content.map(({ tag, val }) => [tag === "text", val.toWellFormed()]), structured] };
  } catch (failure) {
    if (failure?.tag === "message") return { error: failure.val };
    throw failure;
  }
}
