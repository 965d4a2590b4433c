const fs = require('node:fs');
const path = require('node:path');
const url = require('node:url');
const vm = require('node:vm');

const DIST = path.join(__dirname, '../dist');
const loaded = new Map();
const codeCacheOf = (file) => `${file}.cache`;

/** Takes the code that the build compiled. Another version of Node ignores that code and compiles afresh. */
function compile(file) {
  const cachedData = fs.existsSync(codeCacheOf(file)) ? fs.readFileSync(codeCacheOf(file)) : undefined;
  return new vm.Script(fs.readFileSync(file, 'latin1'), { filename: file, cachedData });
}

/** The exports of a bundle in dist/. It may require Node's modules and the other bundles. */
function load(name) {
  const [file, bundle] = [path.join(DIST, name), { exports: {} }];
  if (loaded.has(file)) return loaded.get(file).exports;
  loaded.set(file, bundle);
  const requireInBundle = (id) => (id.startsWith('./') ? load(id) : require(id));
  compile(file).runInThisContext()(bundle, requireInBundle, url.pathToFileURL(file).href);
  return bundle.exports;
}

module.exports = { DIST, codeCacheOf, compile, load };
