/** Recorded in every run. A test keeps it equal to the version in package.json. */
export const PRODUCT_VERSION = "0.2.0";

/** The version of the JSON that commands print. Keys are added, never removed or redefined. */
export const SCHEMA_VERSION = 1;
