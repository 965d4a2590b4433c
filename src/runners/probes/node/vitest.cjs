// Vitest. A reporter on its command line would replace those of the configuration, so this reads its state instead.
'use strict';
const { readdirSync } = require('node:fs');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const {
  Session,
  fromRoot,
  hideFromTests,
  isWanted,
  messageOf,
  options,
  packageOf,
  wantedPattern,
  wrap,
} = require('./session.cjs');

const fileOf = (specification) => specification.moduleId ?? specification[1];
const testsOf = (task) => task.tasks?.flatMap(testsOf) ?? [task];
const isLeftOut = ({ mode }) => mode === 'skip' || mode === 'todo';

/** `stacks` has been through the source maps. */
function stackOf(error) {
  return error?.stacks?.map(({ file, line, column }) => `  at ${file}:${line}:${column}`).join('\n') ?? error?.stack;
}

/** Adds the tests below a suite, and returns how many never ended. `hookError` kept them from running. */
function addTask(session, file, task, titles, hookError) {
  const { state, errors: [error] = [], note } = task.result ?? {};
  if (task.tasks) {
    const hasRun = ({ result }) => result?.state === 'pass' || result?.state === 'fail';
    const stoppedItsTests = error && !testsOf(task).some(hasRun);
    if (error && !stoppedItsTests) {
      session.otherFailure(`${[fromRoot(file), ...titles].join(' > ')} failed outside its tests: ${messageOf(error)}`);
    }
    const inherited = stoppedItsTests ? error : hookError;
    return task.tasks.reduce((sum, each) => sum + addTask(session, file, each, [...titles, each.name], inherited), 0);
  }
  if (state === 'pass') session.test(file, titles, 'passed');
  else if (state === 'fail') session.test(file, titles, 'failed', error, stackOf(error));
  else if (hookError && task.mode !== 'todo') session.test(file, titles, 'failed', hookError, stackOf(hookError));
  else if (isLeftOut(task) || state === 'skip') session.test(file, titles, 'skipped', note);
  else return 1;
  return 0;
}

function collect(session, vitest, expected, code) {
  const place = ({ filepath, projectName }) => `${filepath} ${projectName}`;
  const files = vitest.state.getFiles().sort((a, b) => (place(a) < place(b) ? -1 : 1));
  const listed = new Set(files.map(({ filepath }) => filepath));
  const unfinished = expected.filter((file) => !listed.has(file));
  for (const file of files) {
    const { state, errors: [error] = [] } = file.result ?? {};
    if (error && file.tasks.length === 0) session.unloaded(file.filepath, error);
    else if (addTask(session, file.filepath, file, []) > 0) unfinished.push(file.filepath);
    else if (!['pass', 'fail', 'skip'].includes(state) && !isLeftOut(file)) unfinished.push(file.filepath);
  }
  if (!vitest.config.dangerouslyIgnoreUnhandledErrors) {
    for (const error of vitest.state.getUnhandledErrors()) session.otherFailure(`Unhandled error: ${messageOf(error)}`);
  }
  const failures = files.flatMap(testsOf).filter(({ result }) => result?.state === 'fail').length;
  const { bail } = vitest.config;
  if (bail > 0 && failures >= bail) session.stoppedEarly = true;
  else for (const file of unfinished) session.cutShort(`${fromRoot(file)} ended before its tests did.`);
  if (!session.isFinished && code === 0) session.cutShort('Vitest ended before its tests did.');
}

function follow(start, vitest) {
  const session = new Session('Vitest', start);
  const expected = [];
  for (const { config } of [vitest, ...vitest.projects]) {
    if (options.keepGoing) config.bail = 0;
    if (options.only) config.passWithNoTests = true;
  }
  if (options.only) vitest.config.coverage.thresholds = undefined;
  if (wantedPattern && !vitest.config.testNamePattern)
    vitest.configOverride.testNamePattern = new RegExp(wantedPattern);

  wrap(vitest, 'runFiles', (runFiles) => (specifications, ...rest) => {
    const wanted = specifications.filter((each) => isWanted(fileOf(each)));
    // The pool leaves out the files of other shards.
    if (!vitest.config.shard) expected.push(...wanted.map(fileOf));
    return runFiles.call(vitest, wanted, ...rest);
  });
  // A missed threshold only sets the exit code, which a failed test may have set already.
  wrap(vitest, 'reportCoverage', (reportCoverage) => async (...parameters) => {
    const before = process.exitCode;
    process.exitCode = undefined;
    try {
      return await reportCoverage.apply(vitest, parameters);
    } finally {
      if (process.exitCode) session.otherFailure("Coverage is below Vitest's threshold.");
      process.exitCode ||= before;
    }
  });
  session.reportAtExit((code) => collect(session, vitest, expected, code));
  return session;
}

/** Vitest 1 and 2 do not export their class. Their plugin makes an instance, which is caught at its first assignment. */
async function prototypeBehind(plugin) {
  let prototype;
  function set() {
    prototype = Object.getPrototypeOf(this);
    throw new Error('This instance is not needed.');
  }
  Object.defineProperty(Object.prototype, 'mode', { set, configurable: true });
  const abandoned = plugin();
  delete Object.prototype.mode;
  await abandoned.catch(() => {});
  return prototype;
}

/** The class is in a chunk whose name changes with each release. Vitest's own program imports the same module. */
async function findPrototype(directory, major) {
  const chunks = join(directory, major === 1 ? 'dist/vendor' : 'dist/chunks');
  const chunk = readdirSync(chunks).find((name) => name.startsWith('cli-api.'));
  const exported = Object.values(await import(pathToFileURL(join(chunks, chunk))));
  const named = (name) => exported.find((each) => each?.name === name);
  return major > 2 ? named('Vitest').prototype : prototypeBehind(named('VitestPlugin'));
}

module.exports = function probeVitest(start) {
  const { directory, major } = packageOf(start.main);
  if (major < 1 || major > 4) return;
  const instrument = (prototype) =>
    wrap(
      prototype,
      'start',
      (startTests) =>
        function (...parameters) {
          prototype.start = startTests;
          hideFromTests(start);
          if (this.config.watch || this.mode !== 'test') return startTests.apply(this, parameters);
          const session = follow(start, this);
          return startTests.apply(this, parameters).then(
            (outcome) => {
              session.finish();
              return outcome;
            },
            (error) => {
              // Finding no test file is an error here, and the exit code says whether it counts as one.
              if (error?.code === 'VITEST_FILES_NOT_FOUND') session.finish();
              else session.otherFailure(`Vitest failed: ${messageOf(error)}`);
              throw error;
            },
          );
        },
    );
  // A Vitest that is laid out in some other way is left alone.
  findPrototype(directory, major)
    .then(instrument)
    .catch(() => {});
};
