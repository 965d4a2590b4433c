// Mocha, from its own program or from a script. It listens to the runner, whatever reporter the user chose.
'use strict';
const { resolve } = require('node:path');
const {
  Session,
  fromRoot,
  hideFromTests,
  isWanted,
  messageOf,
  options,
  packageOf,
  wantedNames,
  wrap,
} = require('./session.cjs');

const suitesOf = (suite) => [suite, ...suite.suites.flatMap(suitesOf)];
const isInside = (test, suite) => Boolean(test.parent) && (test.parent === suite || isInside(test.parent, suite));

/** A retry is a copy of its test, and a worker sends a new description of a test with each event. */
const keyOf = (test) => (test.run ? (test.retriedTest?.() ?? test) : (test.__mocha_id__ ?? test));

function keepFiles(root, keep) {
  root.suites = root.suites.filter(({ file }) => keep(file));
  root.tests = root.tests.filter(({ file }) => keep(file));
}

function keepWanted(root) {
  keepFiles(root, (file) => !file || isWanted(file));
  for (const suite of wantedNames ? suitesOf(root) : []) {
    suite.tests = suite.tests.filter(({ title }) => wantedNames.some((name) => name.endsWith(title)));
  }
}

/** One instance of Mocha, from loading its files to the end of its run. */
class Run {
  #session;
  #mocha;
  #runner;
  #results = new Map();
  #failedHooks = [];
  #fileErrors = new Set();
  #started = false;
  #loadFailed = false;
  ended = false;

  constructor(session, mocha) {
    this.#session = session;
    this.#mocha = mocha;
  }

  is(mocha) {
    return mocha === this.#mocha && !this.ended;
  }

  /** Mocha gives up at the first file that does not load. */
  load(loadFiles) {
    if (options.keepGoing) return this.#loadEach(loadFiles);
    let current;
    this.#mocha.suite.on('pre-require', (_context, file) => {
      current = resolve(file);
    });
    return loadFiles().catch((error) => {
      this.#loadFailed = true;
      this.#session.unloaded(current, error);
      this.#session.stoppedEarly ||= this.#mocha.files.length > 1;
      throw error;
    });
  }

  async #loadEach(loadFiles) {
    const mocha = this.#mocha;
    const { files } = mocha;
    for (const file of files) {
      mocha.files = [file];
      try {
        await loadFiles();
      } catch (error) {
        this.#session.unloaded(resolve(file), error);
        keepFiles(mocha.suite, (other) => other !== resolve(file));
        // After an error inside a `describe`, the interface would go on adding to that suite.
        mocha.ui(mocha.options.ui);
      }
    }
    mocha.files = files;
  }

  prepare() {
    const mocha = this.#mocha;
    const runnerClass = mocha._runnerClass?.prototype;
    const isParallel = Boolean(runnerClass?._createFileRunner);
    if (options.keepGoing) {
      mocha.options.bail = false;
      for (const suite of suitesOf(mocha.suite)) suite.bail(false);
    }
    if (options.only) {
      mocha.options.failZero = false;
      // In one process every file is loaded all the same, since any of them may hold hooks for all.
      if (isParallel) mocha.files = mocha.files.filter((file) => isWanted(resolve(file)));
      else if (!mocha.suite.hasOnly()) keepWanted(mocha.suite);
    }
    if (isParallel) this.#followWorkers(runnerClass);
  }

  /** A parallel run reports a file that failed as a whole without its name. */
  #followWorkers(runnerClass) {
    const onError = (file, error) => {
      this.#fileErrors.add(error);
      if (/terminated/i.test(messageOf(error))) this.#session.cutShort(`${fromRoot(file)} ended before its tests did.`);
      else this.#session.unloaded(file, error);
      throw error;
    };
    wrap(
      runnerClass,
      '_createFileRunner',
      (create) =>
        function (...parameters) {
          runnerClass._createFileRunner = create;
          const runFile = create.apply(this, parameters);
          return (file) => runFile(file).catch((error) => onError(resolve(file), error));
        },
    );
  }

  follow(runner) {
    this.#runner = runner;
    runner.once('suite', () => {
      this.#started = true;
    });
    runner.on('pass', (test) => this.#add(test, 'passed'));
    runner.on('pending', (test) => this.#add(test, 'skipped'));
    runner.on('fail', (test, error) => {
      if (test.type === 'test') this.#add(test, 'failed', error);
      else if (!this.#fileErrors.has(error)) this.#failedHooks.push({ hook: test, title: test.title, error });
    });
    runner.once('end', () => {
      this.ended = true;
    });
  }

  /** A test that has passed can still fail, as when it calls `done` twice. */
  #add(test, status, error) {
    const key = keyOf(test);
    const file = test.file ?? test.parent?.file;
    if (this.#results.get(key)?.status === 'failed') return;
    this.#results.set(key, { file: resolve(file ?? '.'), titles: test.titlePath(), status, error });
  }

  /** The tests that were loaded and selected, and have no result. A parallel run has loaded none in this process. */
  #testsLeftOut() {
    const { _grep: pattern, _invert: invert } = this.#runner;
    return suitesOf(this.#mocha.suite)
      .flatMap(({ tests }) => tests)
      .filter((test) => !this.#results.has(keyOf(test)) && pattern.test(test.fullTitle()) !== Boolean(invert));
  }

  collect() {
    const session = this.#session;
    if (this.#loadFailed) return;
    if (!this.#runner) return session.cutShort('Mocha ended before it ran its tests.');
    // A hook that fails takes the rest of its suite with it.
    for (const { hook, title, error } of this.#failedHooks) {
      const dropped = this.#testsLeftOut().filter((test) => hook.type === 'hook' && isInside(test, hook.parent));
      for (const test of dropped) this.#add(test, 'failed', error);
      if (dropped.length === 0 || !title.startsWith('"before'))
        session.otherFailure(`${title} failed: ${messageOf(error)}`);
    }
    for (const { file, titles, status, error } of this.#results.values()) session.test(file, titles, status, error);

    const leftOut = this.#testsLeftOut().length;
    const isParallel = Boolean(this.#runner._createFileRunner);
    const failed = this.#runner.failures > 0;
    // Many suites end the process from their last hook, which loses nothing.
    const reachedEnd = this.ended || (this.#started && !isParallel && leftOut === 0);
    if (!reachedEnd || (leftOut > 0 && !failed)) session.cutShort('Mocha ended before its tests did.');
    else session.stoppedEarly ||= failed && (leftOut > 0 || (isParallel && Boolean(this.#mocha.options.bail)));
  }
}

module.exports = function probeMocha(start, loaded) {
  const { major } = packageOf(loaded.filename);
  const prototype = loaded.exports.prototype;
  if (major < 8 || major > 12 || !prototype?.loadFilesAsync) return;
  const runs = [];
  let session;

  /** Nothing for an instance that a test has made, or that watches files. */
  function runOf(mocha) {
    if (runs.at(-1)?.is(mocha)) return runs.at(-1);
    if (session ? !runs.at(-1).ended : !process.env.FAK_REPORTS) return undefined;
    hideFromTests(start);
    if (mocha.options.watch) return undefined;
    if (!session) {
      session = new Session('Mocha', start);
      session.reportAtExit(() => runs.forEach((run) => run.collect()));
    }
    runs.push(new Run(session, mocha));
    return runs.at(-1);
  }

  wrap(
    prototype,
    'loadFilesAsync',
    (loadFilesAsync) =>
      function (...parameters) {
        const load = loadFilesAsync.bind(this, ...parameters);
        return runOf(this)?.load(load) ?? load();
      },
  );
  wrap(
    prototype,
    'run',
    (runTests) =>
      function (...parameters) {
        const run = runOf(this);
        run?.prepare();
        const runner = runTests.apply(this, parameters);
        run?.follow(runner);
        if (run) runner.once('end', () => session.finish());
        return runner;
      },
  );
};
