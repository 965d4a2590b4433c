// What the probes of all Node runners share: the report of one process, and its exit code.
'use strict';
// Taken now, because tests may replace them.
const { readFileSync, realpathSync, rmSync, writeFileSync } = require('node:fs');
const { basename, delimiter, dirname, join, relative, resolve } = require('node:path');
const { inspect } = require('node:util');
const { stringify } = JSON;
const { nextTick } = process;
const { addLines } = require('./source-lines.cjs');

const PROBES = dirname(__dirname);
const MAX_TEXT_LENGTH = 4000;
const options = JSON.parse(readFileSync(join(PROBES, 'options.json'), 'utf8'));
const root = realpathSync(options.root);

const fromRoot = (file) => relative(root, file);

/** The files and directories that `only` names, as absolute paths. */
const wantedPaths = options.only?.map(({ file }) => resolve(root, file));

function isWanted(file) {
  return wantedPaths?.some((path) => file === path || file.startsWith(`${path}/`)) ?? true;
}

/** The names that `only` gives. Undefined if it wants a whole file too. */
const wantedNames =
  options.only?.length && options.only.every(({ name }) => name) ? options.only.map(({ name }) => name) : undefined;

const escapeRegExp = (text) => text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');

/** The same as a pattern, for runners that join a test's titles with a space. */
const wantedPattern = wantedNames?.map((name) => escapeRegExp(name).replaceAll(' > ', ' (?:> )?')).join('|');

/** What a thrown value says, without its stack. */
function messageOf(error) {
  const text = typeof error === 'string' ? error : error?.message;
  const whole = typeof text === 'string' && text ? text : inspect(error);
  return whole.slice(0, MAX_TEXT_LENGTH).split(/\n\s+at /)[0];
}

/** Takes our variables away, so that tests see the user's and a runner that they start reports nothing. */
function hideFromTests({ stopWatching }) {
  const { env } = process;
  const rest = env.NODE_OPTIONS?.replace(env.FAK_NODE_PRELOAD, '').trim();
  if (rest) env.NODE_OPTIONS = rest;
  else delete env.NODE_OPTIONS;
  env.PATH &&= env.PATH.split(delimiter)
    .filter((directory) => directory !== join(PROBES, 'bin'))
    .join(delimiter);
  for (const name of ['FAK_REPORTS', 'FAK_PROBES', 'FAK_NODE_PRELOAD', 'FAK_NODE_TEST_PARENT']) delete env[name];
  // Node 24 hands NODE_OPTIONS to a test file's process as arguments.
  process.execArgv = process.execArgv.filter((argument) => argument !== `--require=${join(__dirname, 'preload.cjs')}`);
  stopWatching();
}

function replaceOnProcess(name, value) {
  const enumerable = Object.keys(process).includes(name);
  Object.defineProperty(process, name, { value, enumerable, writable: true, configurable: true });
}

/** Calls `last` once, after every `exit` listener, with the exit code. It returns the code to exit with. */
function atExit(last) {
  const { emit, reallyExit } = process;
  let called = false;
  const finish = (code) => {
    if (called) return code;
    called = true;
    return last(Number(code ?? 0));
  };
  replaceOnProcess('emit', function (event, ...rest) {
    if (event !== 'exit' || !process._exiting) return emit.call(this, event, ...rest);
    try {
      return emit.call(this, event, ...rest);
    } finally {
      const before = process.exitCode ?? rest[0];
      const after = finish(before);
      if (after !== Number(before ?? 0)) process.exitCode = after;
    }
  });
  replaceOnProcess('reallyExit', (code) => reallyExit.call(process, finish(code)));
}

/** The report of the runner in this process. It is written as the process exits; until then it reads as cut short. */
class Session {
  stoppedEarly = false;
  /** Failures that are listed in the reports of child processes. */
  failedElsewhere = false;
  /** Such a report has something worse than a failed test. */
  faultElsewhere = false;
  #runner;
  #path;
  #tests = [];
  #events = [];
  #finished = false;

  /** `parent` is the id of the session whose child this is. A child is started again by its parent. */
  constructor(runner, start, parent) {
    this.#runner = runner;
    this.id = `${parent ?? 'node'}-${process.hrtime.bigint().toString().padStart(20, '0')}-${process.pid}`;
    this.directory = start.env.FAK_REPORTS;
    this.#path = join(this.directory, this.id);
    this.#write([]);
    if (!parent) {
      const variables = Object.entries(start.env).map(([name, value]) => `${name}=${value}`);
      writeFileSync(`${this.#path}.again`, `${[start.cwd, ...start.argv, '', ...variables].join('\0')}\0`);
    }
    process.on('uncaughtExceptionMonitor', (error) => {
      this.uncaught = error;
      if (this.#finished) this.otherFailure(`An error was thrown after the tests: ${messageOf(error)}`);
    });
  }

  #write(events) {
    const lines = [{ event: 'started', runner: this.#runner }, ...events].map((event) => `${stringify(event)}\n`);
    writeFileSync(`${this.#path}.events`, lines.join(''));
  }

  /** For an error that may end the process with no `exit` event. If the process lives on, it is taken back. */
  unloadedIfFatal(file, error) {
    const unloaded = { event: 'unloaded', file: fromRoot(file), message: messageOf(error) };
    this.#write([unloaded, { event: 'ended', failed: true }]);
    nextTick(() => this.#write([]));
  }

  /** `titles` go from the outermost suite to the test. `reason` is an error, or why it was skipped. */
  test(file, titles, status, reason, stack = reason?.stack) {
    this.#tests.push({ file, titles, status, message: reason ? messageOf(reason) : undefined, stack });
  }

  unloaded(file, error) {
    this.#events.push({ event: 'unloaded', file: fromRoot(file), message: messageOf(error) });
  }

  cutShort(message) {
    this.#events.push({ event: 'cut_short', message });
  }

  otherFailure(message) {
    this.#events.push({ event: 'other_failure', message });
  }

  /** The runner is done with its tests. */
  finish() {
    this.#finished = true;
  }

  get isFinished() {
    return this.#finished;
  }

  /** Leaves no report. */
  discard() {
    for (const suffix of ['events', 'again']) rmSync(`${this.#path}.${suffix}`, { force: true });
    this.#path = undefined;
  }

  /** `collect` gets the exit code, and has the last chance to add to the report. */
  reportAtExit(collect) {
    atExit((code) => {
      try {
        return this.report(code, collect);
      } catch {
        // The report has no end, so it reads as cut short. The check's exit code is not ours to change.
        return code;
      }
    });
  }

  /** Writes the report, and returns the code to exit with. */
  report(code, collect) {
    collect(code);
    if (!this.#path) return code;
    const has = (...kinds) => this.#events.some(({ event }) => kinds.includes(event));
    const failed = this.failedElsewhere || has('unloaded') || this.#tests.some(({ status }) => status === 'failed');
    const hasFault = () => this.faultElsewhere || has('cut_short', 'other_failure');
    if (code !== 0 && !failed && !hasFault()) {
      this.otherFailure(`${this.#runner} exited with ${code}, although no test failed.`);
    }
    const tests = addLines(this.#tests).map(({ file, titles, status, message, line, failedAt }) => {
      const name = titles.join(' > ').slice(0, MAX_TEXT_LENGTH);
      return { event: 'test', file: fromRoot(file), name, status, message, line, failedAt };
    });
    const { stoppedEarly } = this;
    this.#write([...tests, ...this.#events, { event: 'ended', stoppedEarly, failed, fault: hasFault() }]);
    return options.keepGoing && !hasFault() && !stoppedEarly ? 0 : code;
  }
}

/** The directory and the major version of the package that holds this file. */
function packageOf(file) {
  let directory = dirname(file);
  while (!/^(node_modules|@.*)$/.test(basename(dirname(directory)))) directory = dirname(directory);
  const { version } = JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8'));
  return { directory, major: parseInt(version, 10) };
}

/** Replaces a method with what `wrapper` makes of it. */
function wrap(owner, name, wrapper) {
  owner[name] = wrapper(owner[name]);
}

module.exports = {
  Session,
  atExit,
  fromRoot,
  hideFromTests,
  isWanted,
  messageOf,
  options,
  packageOf,
  wantedNames,
  wantedPaths,
  wantedPattern,
  escapeRegExp,
  wrap,
};
