// usage: node relocate.js PREFIX FILE...
// Overwrites a conda environment's path in binaries with one of the same length: /usr, padded with slashes.
"use strict";
const fs = require("node:fs");

const [prefix, ...files] = process.argv.slice(2);
const from = Buffer.from(prefix);
const to = Buffer.from("/usr".padEnd(from.length, "/"));
for (const file of files) {
  const bytes = fs.readFileSync(file);
  for (let at = bytes.indexOf(from); at >= 0; at = bytes.indexOf(from, at + from.length)) to.copy(bytes, at);
  fs.writeFileSync(file, bytes);
}
