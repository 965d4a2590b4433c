#!/usr/bin/env node
// CommonJS, because Node's loader for modules would add a third to its start-up.
const { createRequire } = require('node:module');
const { pathToFileURL } = require('node:url');
const { BUNDLE, compileBundle } = require('./bundle.js');

const bundle = { exports: {} };
compileBundle().runInThisContext()(bundle, createRequire(BUNDLE), pathToFileURL(BUNDLE).href);
// If the event loop runs dry before the command has answered, that must not read as `verified`.
process.exitCode = 1;
void bundle.exports.main(process.argv.slice(2));
