#!/usr/bin/env node
// CommonJS, because Node's loader for modules would add a third to its start-up.
const { load } = require('./bundle.js');

// If the event loop runs dry before the command has answered, that must not read as `verified`.
process.exitCode = 1;
void load('fak.cjs').main(process.argv.slice(2));
