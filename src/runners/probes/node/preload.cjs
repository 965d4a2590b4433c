// Runs first in every Node process of a check, and waits for a test runner to show itself. Most never do, so this file
// loads little, and keeps to syntax that an old Node can parse.
'use strict';

const MAIN_SCRIPTS = [
  [/\/node_modules\/vitest\/vitest\.mjs$/, './vitest.cjs'],
  [/\/node_modules\/(turbo\/bin\/turbo|nx\/(dist\/)?bin\/nx\.js)$/, './task-runners.cjs'],
];
const WATCHING_RUNNERS = /\/node_modules\/(vitest\/vitest\.mjs|jest(-cli)?\/bin\/jest\.js|mocha\/bin\/_?mocha(\.js)?)$/;
const MODULES = [
  [/\/node_modules\/@jest\/core\/build\/(index|jest)\.js$/, './jest.cjs'],
  [/\/node_modules\/mocha\/lib\/mocha\.c?js$/, './mocha.cjs'],
];

/**
 * Tells of each new entry of an object or array. Unlike a wrapper around `require`, this shows in no stack trace. Unlike
 * a loader hook, it needs no thread.
 */
function onNewEntry(collection, listener) {
  const inherited = Object.create(Object.getPrototypeOf(collection));
  const set = (target, key, value, receiver) => {
    const done = Reflect.set(target, key, value, receiver);
    listener(key, value);
    return done;
  };
  Object.setPrototypeOf(collection, new Proxy(inherited, { set }));
}

function afterLoading(loading, listener) {
  const set = (value) => {
    Object.defineProperty(loading, 'loaded', { value, writable: true });
    if (value) listener();
  };
  Object.defineProperty(loading, 'loaded', { get: () => false, set });
}

function mainScript() {
  try {
    return require('fs').realpathSync(require.resolve(process.argv[1]));
  } catch {
    return '';
  }
}

/** A runner that is told to watch files would never end, so it runs its tests once. */
function dropWatchFlags(main) {
  if (!WATCHING_RUNNERS.test(main)) return;
  // Jest's -w is the number of its workers.
  const flag = main.endsWith('jest.js') ? /^--watch(All|-all)?(=true)?$/ : /^(--watch(=true)?|-w)$/;
  process.argv = process.argv.filter((argument) => !flag.test(argument));
  if (main.endsWith('vitest.mjs') && /^(watch|dev)$/.test(process.argv[2])) process.argv[2] = 'run';
}

function awaitRunner() {
  const collections = [require.cache, process.moduleLoadList];
  const prototypes = collections.map(Object.getPrototypeOf);
  const start = {
    cwd: process.cwd(),
    argv: [process.execPath, ...process.execArgv, ...process.argv.slice(1)],
    env: { ...process.env },
    main: mainScript(),
    stopWatching: () => collections.forEach((each, index) => Object.setPrototypeOf(each, prototypes[index])),
  };

  const isTestProcess = process.execArgv.includes('--test') || process.env.FAK_NODE_TEST_PARENT;
  if (isTestProcess) return require('./node-test.cjs')(start);
  dropWatchFlags(start.main);
  for (const [pattern, probe] of MAIN_SCRIPTS) if (pattern.test(start.main)) return require(probe)(start);

  onNewEntry(require.cache, (path, loading) => {
    const found = MODULES.find(([pattern]) => pattern.test(String(path)));
    if (found && loading.loaded === false) afterLoading(loading, () => require(found[1])(start, loading));
  });
  // Node lists each of its own modules here once it is loaded, by `import` as well as by `require`.
  onNewEntry(process.moduleLoadList, (_, name) => {
    if (name === 'NativeModule test') require('./node-test.cjs')(start);
  });
}

if (process.env.FAK_REPORTS && parseInt(process.versions.node, 10) >= 18 && require('worker_threads').isMainThread) {
  awaitRunner();
}
