import { createRequire } from "node:module";

// eslint.sh installs the rules with the other tools, outside the source tree.
const js = createRequire(`${process.env.ESLINT_HOME}/`)("@eslint/js");

export default [
  js.configs.recommended,
  { languageOptions: { globals: { console: "readonly", process: "readonly", setTimeout: "readonly" } } },
  // These run in web pages. tsc knows their names, and reports any other.
  { files: ["internal/computer/backend/web/chromium/*.js"], languageOptions: { sourceType: "script" }, rules: { "no-undef": "off" } },
  { files: ["server/internal/page/static/*.js"], rules: { "no-undef": "off" } },
  { ignores: ["server/internal/page/static/page.js"] },
];
