// What makes a function a tool.

/** The description of each function that `tool` has returned, less its name. */
export const definitions = new WeakMap();

/**
 * Makes a function a tool, named as tools.js exports it. It takes one object of arguments, and may be async.
 *
 * @param {object} definition
 * @param {string} definition.description
 * @param {Record<string, object>} [definition.parameters] The JSON Schema of each. One is required unless it has a
 *   `default` or `optional: true`.
 * @param {boolean} [definition.readOnly]
 * @param {boolean} [definition.destructive]
 * @param {boolean} [definition.idempotent]
 * @param {boolean} [definition.openWorld]
 * @param {(args: any) => any} run
 */
export function tool(definition, run) {
  const { description, parameters = {}, readOnly, destructive, idempotent, openWorld, ...unknown } = definition;
  for (const key of Object.keys(unknown)) throw new TypeError(`a tool has no option named ${key}`);
  if (typeof run !== "function") throw new TypeError("tool() takes a definition and then a function");

  const [properties, required, defaults] = [{}, [], {}];
  for (const [name, { optional, ...schema }] of Object.entries(parameters)) {
    properties[name] = schema;
    if ("default" in schema) defaults[name] = schema.default;
    else if (!optional) required.push(name);
  }
  const withDefaults = (given) => run({ ...defaults, ...given });
  definitions.set(withDefaults, {
    description,
    inputSchema: { type: "object", properties, required, additionalProperties: false },
    annotations: {
      readOnlyHint: Boolean(readOnly),
      destructiveHint: Boolean(destructive),
      idempotentHint: Boolean(idempotent || readOnly),
      openWorldHint: Boolean(openWorld),
    },
  });
  return withDefaults;
}
