import assert from "node:assert";
import test from "node:test";
import { fee } from "../shop.js";

test("fee", () => {
  assert.deepEqual([fee(49), fee(50)], [5, 0]);
});
