// node:test. Each test file's process reports for itself: what it tells `node --test` shares a pipe with what it prints,
// and is lost on an early exit. No reporter is added, so the user's stay as they are.
'use strict';
const { createHook } = require('node:async_hooks');
const { readdirSync, readFileSync, realpathSync } = require('node:fs');
const { join, resolve } = require('node:path');
const {
  Session,
  atExit,
  fromRoot,
  hideFromTests,
  isWanted,
  messageOf,
  options,
  wantedNames,
} = require('./session.cjs');
const { lineInStack } = require('./source-lines.cjs');

const RUNNER = 'node:test';
/** The name of a file that has assertions but declares no test, and which Node counts as one. */
const WHOLE_FILE = '(the whole file)';

/** Tells of each test as it is constructed, until the function that it returns is called. */
function onNewTest(listener) {
  const init = (_id, type, _trigger, test) => {
    if (type === 'Test') listener(test);
  };
  const hook = createHook({ init }).enable();
  return () => hook.disable();
}

/** Gives each new test of this class another function, if `isLeftOut` says so when it is about to run. */
function leaveOut(className, isLeftOut, replacement) {
  onNewTest((test) => {
    if (test.constructor.name !== className) return;
    let own;
    const set = (value) => {
      own = value;
    };
    Object.defineProperty(test, 'fn', { configurable: true, set, get: () => (isLeftOut(test) ? replacement : own) });
  });
}

/** A subtest runs whenever its parent does. */
function isUnwantedTest({ parent, name }) {
  const isDeclaredAlone = parent && (!parent.parent || parent.reportedType === 'suite');
  return Boolean(isDeclaredAlone) && !wantedNames.some((wanted) => wanted.includes(name));
}

const isUnwantedFile = ({ name }) => !isWanted(realpathSync(name));

/** Hands over the root test, whose stream has the events that reporters get. No test has ended by then. */
function onRoot(listener, earlier = []) {
  let found = false;
  const consider = (test) =>
    void Promise.resolve().then(() => {
      if (found || !test.root?.harness) return;
      found = true;
      stop();
      listener(test.root);
    });
  const stop = onNewTest(consider);
  earlier.forEach(consider);
}

/** Errors outside any test and missed coverage thresholds are only told in the notes that follow the last test. */
function followRoot(root, session) {
  root.reporter.on('test:plan', ({ nesting }) => nesting === 0 && session.finish());
  root.reporter.on('test:diagnostic', ({ message }) => {
    if (session.isFinished && message.startsWith('Error: ')) session.otherFailure(messageOf(message));
  });
}

const isDone = (test) => (test.reportedType === 'suite' ? test.subtests.every(isDone) : test.finished);
const isSet = (flag) => flag !== undefined && flag !== false;
/** Node wraps what a test throws in an error of its own. */
const causeOf = (error) => (error?.code === 'ERR_TEST_FAILURE' && error.cause) || error;

/** The tests that run in this process. `main` is their file, unless the process runs many. */
class TestProcess {
  #session;
  #main;
  #root;
  #titles = [];
  #results = [];
  #suiteFailures = [];
  #ranOutOfWork = false;

  constructor(session, main) {
    this.#session = session;
    this.#main = main;
  }

  follow(root) {
    this.#root = root;
    followRoot(root, this.#session);
    root.reporter.on('test:start', ({ nesting, name }) => {
      this.#titles[nesting] = { name, firstResult: this.#results.length };
    });
    root.reporter.on('test:pass', (data) => this.#add(data, 'passed'));
    root.reporter.on('test:fail', (data) => this.#add(data, 'failed'));
  }

  #add({ name, nesting, file: declaredIn, details, skip, todo }, status) {
    const file = this.#main ?? declaredIn ?? resolve(name);
    const titles = [...this.#titles.slice(0, nesting).map((each) => each.name), name];
    const error = causeOf(details.error);
    const failureType = details.error?.failureType;
    // Node names a result after the file when it is about the file: a hook at its top, or its loading.
    if (nesting === 0 && resolve(name) === (declaredIn ?? file)) {
      if (failureType === 'hookFailed')
        this.#session.otherFailure(`A hook of ${fromRoot(file)} failed: ${messageOf(error)}`);
      else if (status === 'failed') this.#session.unloaded(file, error);
      return;
    }
    const inside = this.#results.slice(this.#titles[nesting]?.firstResult);
    const isSkipped = (isSet(skip) && status === 'passed') || isSet(todo);
    if (details.type === 'suite' && !(isSkipped && inside.length === 0)) {
      if (status === 'failed' && !isSkipped && failureType !== 'subtestsFailed')
        this.#suiteFailed(file, titles, details.error, inside);
    } else if (isSkipped) {
      this.#results.push({
        file,
        titles,
        status: 'skipped',
        reason: [skip, todo].find((flag) => typeof flag === 'string'),
      });
    } else {
      this.#results.push({ file, titles, status, reason: error, cancelled: failureType === 'cancelledByParent' });
    }
  }

  /** A suite whose `before` hook throws has its tests cancelled, and they are told why. */
  #suiteFailed(file, titles, failure, inside) {
    const error = causeOf(failure);
    // The suite's own function threw, so its tests were never all declared.
    if (failure.failureType === 'testCodeFailure') return this.#session.unloaded(file, error);
    const cancelled = inside.filter((result) => result.cancelled);
    for (const result of cancelled) result.reason = error;
    if (cancelled.length > 0) return;
    this.#suiteFailures.push(`The suite "${titles.join(' > ')}" of ${fromRoot(file)} failed: ${messageOf(error)}`);
  }

  /** A test file may end itself once its tests are done, to get rid of open handles. The product may not. */
  #endedOnPurpose() {
    const stack = new Error().stack;
    const caller = /at process\.exit .*\n(.*)/.exec(stack)?.[1] ?? '';
    const inLastHook = this.#root?.hooks.after.some((hook) => hook.startTime);
    const isOwnExit = inLastHook || (this.#main && lineInStack(caller, this.#main) !== undefined);
    return isOwnExit && (this.#root?.subtests.every(isDone) ?? !usesNodeTest());
  }

  watchEnd() {
    // Node gives up at once on a file that throws after it has declared its first test.
    process.on('uncaughtExceptionMonitor', (error) => {
      if (this.#main && this.#results.length === 0) this.#session.unloadedIfFatal(this.#main, error);
    });
    // An early exit never lets the process run out of work.
    process.once('beforeExit', () => {
      this.#ranOutOfWork = true;
    });
  }

  collect(code) {
    const session = this.#session;
    const file = this.#main ?? process.cwd();
    const name = fromRoot(file) || 'A test file';
    for (const { file, titles, status, reason } of this.#results) session.test(file, titles, status, reason);
    // Node 22 lets a run pass in which a suite failed and none of its tests did.
    if (code !== 0) for (const message of this.#suiteFailures) session.otherFailure(message);
    const isScript = !usesNodeTest() && process.moduleLoadList.includes('NativeModule assert');
    const ranOut = this.#ranOutOfWork && !/at process\.exit /.test(new Error().stack);
    const isWhole = session.isFinished || (ranOut && !this.#root) || this.#endedOnPurpose();
    if (isWhole) {
      if (isScript) session.test(file, [WHOLE_FILE], code === 0 ? 'passed' : 'failed');
      else if (code > 1) session.otherFailure(`${name} exited with ${code}.`);
    } else if (session.uncaught === undefined || this.#results.length > 0) {
      session.cutShort(`${name} ended before its tests did.`);
    } else if (isScript && session.uncaught?.code === 'ERR_ASSERTION') {
      session.test(file, [WHOLE_FILE], 'failed', session.uncaught);
    } else {
      session.unloaded(file, session.uncaught);
    }
  }
}

const usesNodeTest = () => process.moduleLoadList.includes('NativeModule test');

function reportTests(session, main, earlier) {
  const tests = new TestProcess(session, main);
  if (wantedNames) leaveOut('Test', isUnwantedTest, (context) => context.skip());
  onRoot((root) => tests.follow(root), earlier);
  tests.watchEnd();
  return (code) => tests.collect(code);
}

/** The last line of each report that the files' processes wrote. It is not `ended` if the process was killed. */
function childEndings({ directory, id }) {
  return readdirSync(directory)
    .filter((name) => name.startsWith(`${id}-`))
    .map((name) => JSON.parse(readFileSync(join(directory, name), 'utf8').trimEnd().split('\n').at(-1)));
}

/** The process that starts one for each test file. */
function reportFiles(session, earlier) {
  process.env.FAK_NODE_TEST_PARENT = session.id;
  const leftOut = new Set();
  const noteIfUnwanted = (file) => isUnwantedFile(file) && leftOut.add(file);
  if (options.only) leaveOut('FileTest', noteIfUnwanted, () => {});
  let root;
  onRoot((found) => {
    root = found;
    followRoot(root, session);
  }, earlier);
  return (code) => {
    const endings = childEndings(session);
    const files = (root?.subtests.length ?? 0) - leftOut.size;
    // `run()` can give its children variables of their own, without ours.
    if (files > 0 && endings.length === 0) return session.discard();
    session.failedElsewhere = endings.some(({ failed }) => failed);
    session.faultElsewhere = endings.some(({ event, fault }) => event !== 'ended' || fault);
    const neverStarted = files === 0 && code !== 0;
    if (endings.length < files || !(session.isFinished || neverStarted)) {
      session.cutShort('node --test ended before its test files did.');
    }
  };
}

function declaresTests(file) {
  try {
    const source = readFileSync(file, 'utf8');
    return (
      /['"]node:test['"]/.test(source) && /^\s*(test|it|describe|suite)\(/m.test(source) && !/\brun\(/.test(source)
    );
  } catch {
    return false;
  }
}

/** A script that has loaded node:test may be a test file, may start test files with `run()`, or may do neither. */
function followScript(start) {
  // A launcher such as ts-node is no test file.
  const main = start.main.includes('/node_modules/') ? undefined : start.main;
  const seen = [];
  let session;
  let collect;
  const begin = (startsFiles) => {
    stop();
    // Another runner has this process.
    if (!process.env.FAK_REPORTS) return;
    session = new Session(RUNNER, start);
    if (!startsFiles) hideFromTests(start);
    collect = startsFiles ? reportFiles(session, seen) : reportTests(session, main, seen);
  };
  // The first is the root, which looks the same for both.
  const stop = onNewTest((test) => seen.push(test) === 2 && begin(test.constructor.name === 'FileTest'));
  if (declaresTests(start.main)) begin(false);
  atExit((code) => session?.report(code, collect) ?? code);
}

module.exports = function probeNodeTest(start) {
  const flags = process.execArgv.join(' ');
  if (/(^| )--watch(-path|=| |$)/.test(flags)) return hideFromTests(start);
  const parent = start.env.FAK_NODE_TEST_PARENT;
  if (parent && start.env.NODE_TEST_CONTEXT) {
    const session = new Session(RUNNER, start, parent);
    hideFromTests(start);
    if (!isWanted(start.main)) process.exit(session.report(0, () => {}));
    session.reportAtExit(reportTests(session, start.main));
  } else if (parent) {
    // A global setup has started this process.
    hideFromTests(start);
  } else if (!process.execArgv.includes('--test')) {
    if (start.main) followScript(start);
  } else {
    const session = new Session(RUNNER, start);
    const runsTestsItself = /test-isolation[= ]none/.test(`${flags} ${start.env.NODE_OPTIONS}`);
    if (runsTestsItself) hideFromTests(start);
    session.reportAtExit(runsTestsItself ? reportTests(session) : reportFiles(session));
  }
};
