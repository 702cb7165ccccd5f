// CommonJS, so that NODE_PATH finds the packages that scripts/lint installs outside the checkout.
const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  { ignores: ["**/target/", "dist/"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
];
