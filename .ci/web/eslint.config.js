import css from "@eslint/css";
import js from "@eslint/js";
import { defineConfig } from "eslint/config";

export default defineConfig([
  // tsc knows the browser's names, and reports those that are undefined.
  { files: ["**/*.js"], plugins: { js }, extends: ["js/recommended"], rules: { "no-undef": "off" } },
  {
    files: ["**/*.css"],
    language: "css/css",
    plugins: { css },
    extends: ["css/recommended"],
    rules: {
      // The variables are set in one sheet and used in another.
      "css/no-invalid-properties": ["error", { allowUnknownVariables: true }],
      "css/use-baseline": ["error", { available: "newly", allowProperties: ["accent-color", "resize"] }],
    },
  },
]);
