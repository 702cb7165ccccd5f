import { ToolError, tool } from "./toolcrib/index.js";

export const description = "The {{name}} tools.";

// What `toolcrib install` asks the operator for, such as { net: ["https://api.example.com"] }.
export const grants = {};

// A model chooses tools by their descriptions, so say what each is for.
export const greet = tool(
  {
    description: "Greets someone by name.",
    parameters: { name: { type: "string", description: "Who to greet.", maxLength: 100 } },
    readOnly: true,
  },
  ({ name }) => {
    if (!name.trim()) throw new ToolError("`name` is blank. Give the name of the person to greet.");
    return `Hello, ${name}!`;
  },
);
