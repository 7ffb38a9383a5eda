// Every thread repeats the flag that loads this.
"use strict";

if (require("node:worker_threads").isMainThread) require("./mocha.cjs");
