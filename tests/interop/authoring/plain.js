// A component that knows nothing of toolcrib.

import { get } from "wasi:config/store@0.2.0-draft";

export const setting = (key) => get(key);

export async function load(source) {
  try {
    return await (await fetch(source)).text();
  } catch (error) {
    throw error.message;
  }
}

export function crash() {
  throw new RangeError("the gears slipped");
}

export const stock = {
  total(items) {
    if (items.length === 0) throw "there are no items";
    return { itemName: "total", count: items.reduce((sum, item) => sum + (item.count ?? 0), 0) };
  },
};
