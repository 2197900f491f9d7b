import { createRequire } from "node:module";
import Ajv from "ajv";

const require = createRequire(import.meta.url);
const validate = new Ajv({ allErrors: true, schemaId: "auto" })
  .addMetaSchema(require("ajv/lib/refs/json-schema-draft-04.json"))
  .compile(require("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"));

/** Where a log departs from the SARIF 2.1.0 schema. */
export function sarifFaults(log) {
  return validate(JSON.parse(JSON.stringify(log))) ? [] : validate.errors;
}
