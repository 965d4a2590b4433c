// Keeps what V8 has compiled of dist/, which saves a fifth of a small run. Node 20 has no compile cache of its own.
// Each entry is kept under the digest of its source, so an old one can never run in place of an edited file.
const { createHash } = require('node:crypto');
const { mkdirSync, readFileSync, renameSync, writeFileSync } = require('node:fs');
const path = require('node:path');
const { deserialize, serialize } = require('node:v8');
const { Script } = require('node:vm');

const DIST = path.join(__dirname, '..', 'dist');
// It is code, so it lies where nobody can write who could not change fak itself. A build or an upgrade removes it.
const FILE = path.join(DIST, '.cache', `${process.version}-${process.arch}`);
/** A quicker command has compiled too little to be worth keeping. */
const LEAST_SECONDS = 0.3;

function readEntries() {
  try {
    return deserialize(readFileSync(FILE));
  } catch {
    return new Map();
  }
}

const entries = readEntries();
const scripts = new Map();
let isIncomplete = false;

/** Runs a file of dist/ once, and returns its exports. A run loads some 170, for which Node's own loader is slow. */
function load(name) {
  const filename = `${DIST}/${name}`;
  if (require.cache[filename]) return require.cache[filename].exports;
  const source = `(function(exports,require,module,__filename,__dirname){${readFileSync(filename, 'utf8')}\n})`;
  const key = createHash('sha256').update(source).digest('hex');
  const script = new Script(source, { filename, cachedData: entries.get(key) });
  scripts.set(key, script);
  isIncomplete ||= script.cachedDataRejected !== false;
  const module = { exports: {} };
  script.runInThisContext()(module.exports, requireFromDist, module, filename, DIST);
  require.cache[filename] = module;
  return module.exports;
}

/** The files of dist/ need only each other, never in a circle, and Node's own modules. */
const requireFromDist = (id) => (id.startsWith('./') ? load(id.slice(2)) : require(id));

process.on('exit', () => {
  if (!isIncomplete || process.uptime() < LEAST_SECONDS) return;
  const draft = `${FILE}.${process.pid}`;
  try {
    mkdirSync(path.dirname(FILE), { recursive: true });
    // This fails at once where the installation is not ours to write.
    writeFileSync(draft, '');
    for (const [key, script] of scripts) entries.set(key, script.createCachedData());
    writeFileSync(draft, serialize(entries), { flush: true });
    renameSync(draft, FILE);
  } catch {
    // The next start is only slower.
  }
});

module.exports = { load };
