import { join } from "node:path";
import { expect, test } from "vitest";
import { REPOSITORY } from "../support/project.js";
import { eventSchema } from "./event-schema.js";

test("docs/schemas/events.json is current", async () => {
  const text = `${JSON.stringify(eventSchema(), null, 2)}\n`;
  await expect(text).toMatchFileSnapshot(join(REPOSITORY, "docs/schemas/events.json"));
});
