#!/usr/bin/env node
import { createRequire } from 'node:module';
import { BUNDLE_URL, compileBundle } from './bundle.js';

const bundle = { exports: {} };
compileBundle().runInThisContext()(bundle, createRequire(BUNDLE_URL), BUNDLE_URL.href);
await bundle.exports.main(process.argv.slice(2));
