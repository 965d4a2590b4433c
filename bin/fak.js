#!/usr/bin/env node
// CommonJS, because Node's loader for ES modules would add a third to its start-up.

// zod would write and compile code for each schema that it parses with, which pays only after thousands of values.
globalThis.__zod_globalConfig = { jitless: true };

// Source maps make stacks name source files and lines. They are read only on request, since that slows every start.
if (process.env.FAK_DEBUG) process.setSourceMapsEnabled(true);
const { main } = process.env.FAK_DEBUG ? require('../dist/fak.cjs') : require('./compile-cache.js').load('fak.cjs');

// If the event loop runs dry before the command has answered, that must not read as `verified`.
process.exitCode = 1;
// With nothing left to do, Node need not take its heap apart before it ends.
process.on('beforeExit', () => process.exit());
void main(process.argv.slice(2));
