// Keeps what V8 has compiled of dist/, which saves a fifth of a small run. Node 20 has no compile cache of its own.
// Each entry is kept under the digest of its source, so an old one can never run in place of an edited file.
const { createHash } = require('node:crypto');
const { mkdirSync, readFileSync, renameSync, writeFileSync } = require('node:fs');
const path = require('node:path');
const { deserialize, serialize } = require('node:v8');
const { Script } = require('node:vm');

// It is code, so it lies where nobody can write who could not change fak itself. A build or an upgrade removes it.
const FILE = path.join(__dirname, '..', 'dist', '.cache', `${process.version}-${process.arch}`);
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

require.extensions['.cjs'] = (module, filename) => {
  const source = `(function(exports,require,module,__filename,__dirname){${readFileSync(filename, 'utf8')}\n})`;
  const key = createHash('sha256').update(source).digest('hex');
  const script = new Script(source, { filename, cachedData: entries.get(key) });
  scripts.set(key, script);
  isIncomplete ||= script.cachedDataRejected !== false;
  script.runInThisContext()(module.exports, (id) => module.require(id), module, filename, path.dirname(filename));
};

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
