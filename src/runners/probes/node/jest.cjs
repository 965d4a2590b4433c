// Jest, however it is started: its own program, react-scripts or a script. No reporter is added, so the user's stay.
'use strict';
const { createRequire } = require('node:module');
const {
  Session,
  escapeRegExp,
  fromRoot,
  hideFromTests,
  messageOf,
  options,
  packageOf,
  wantedPaths,
  wantedPattern,
  wrap,
} = require('./session.cjs');

const STATUSES = { passed: 'passed', failed: 'failed' };
const WORKER_DIED = /jest worker|Call retries were exceeded|child process exceptions/i;
const RUNS_NO_TESTS = ['watch', 'watchAll', 'listTests', 'collectTests', 'showConfig', 'clearCache'];

/** Jest's exports cannot be assigned to, but it looks each package up only when it first needs it. */
function wrapExport(loaded, name, wrapper) {
  const descriptors = Object.getOwnPropertyDescriptors(loaded.exports);
  descriptors[name] = { value: wrapper(loaded.exports[name]), enumerable: true };
  loaded.exports = Object.defineProperties({}, descriptors);
}

/** Jest's settings, with our options. */
function adjusted({ globalConfig, configs, ...rest }) {
  const changes = options.keepGoing ? { bail: 0 } : {};
  let projects = configs;
  if (wantedPaths) {
    Object.assign(changes, { passWithNoTests: true, coverageThreshold: undefined });
    changes.testNamePattern = globalConfig.testNamePattern || wantedPattern;
    const escaped = wantedPaths.map(escapeRegExp);
    const unwanted = `^(?!(?:${escaped.join('|') || '$'})(?:/|$))`;
    projects = configs.map((config) =>
      Object.freeze({ ...config, testPathIgnorePatterns: [...config.testPathIgnorePatterns, unwanted] }),
    );
  }
  return { ...rest, configs: projects, globalConfig: Object.freeze({ ...globalConfig, ...changes }) };
}

function addFile(session, { testFilePath: file, testResults, testExecError, failureMessage }) {
  for (const { ancestorTitles, title, status, failureMessages } of testResults) {
    const failure = status === 'failed' ? failureMessages[0] : undefined;
    session.test(file, [...ancestorTitles, title], STATUSES[status] ?? 'skipped', failure, failure);
  }
  if (!testExecError) return;
  const message = messageOf(testExecError.message || failureMessage);
  if (WORKER_DIED.test(message)) session.cutShort(`${fromRoot(file)} ended before its tests did.`);
  else if (testResults.length === 0) session.unloaded(file, message);
  else session.otherFailure(`${fromRoot(file)} failed outside its tests: ${message}`);
}

function collect(session, { results, bail, ended }, code) {
  // With no results, it found no test file or its global setup failed. The exit code tells of that.
  if (!results && (ended || code !== 0)) return;
  const place = ({ testFilePath, displayName }) => `${testFilePath} ${displayName?.name}`;
  const files = [...(results?.testResults ?? [])].sort((a, b) => (place(a) < place(b) ? -1 : 1));
  for (const file of files) addFile(session, file);
  const isWhole = files.length === results?.numTotalTestSuites;
  if (bail > 0 && results?.numFailedTests >= bail) session.stoppedEarly ||= !isWhole;
  else if (!isWhole) session.cutShort('Jest ended before its tests did.');
  else if (!ended) session.otherFailure('Jest stopped after its tests, before it was done.');
  const snapshot = results?.snapshot;
  if (code !== 0 && snapshot?.failure && snapshot.unchecked + snapshot.filesRemoved > 0) {
    session.otherFailure('Jest found obsolete snapshots.');
  }
}

module.exports = function probeJest(start, core) {
  const { major } = packageOf(core.filename);
  if (major < 27 || major > 30 || !core.exports.runCLI) return;
  const requireFromCore = createRequire(core.filename);
  const load = (name) => {
    requireFromCore(name);
    return require.cache[requireFromCore.resolve(name)];
  };
  const runs = [];
  let session;
  let starting;

  function begin() {
    session = new Session('Jest', start);
    hideFromTests(start);
    session.reportAtExit((code) => runs.forEach((run) => collect(session, run, code)));
    // This is how the coverage reporter fails a run.
    wrap(
      load('@jest/reporters').exports.BaseReporter.prototype,
      '_setError',
      (setError) =>
        function (error) {
          session.otherFailure(messageOf(error));
          return setError.call(this, error);
        },
    );
  }

  wrapExport(
    load('jest-config'),
    'readConfigs',
    (readConfigs) =>
      (argv, ...rest) =>
        readConfigs(argv, ...rest).then((read) => {
          const run = starting;
          starting = undefined;
          if (!run || !(session || process.env.FAK_REPORTS)) return read;
          if (RUNS_NO_TESTS.some((name) => read.globalConfig[name] || argv[name])) {
            hideFromTests(start);
            return read;
          }
          if (!session) begin();
          const settings = adjusted(read);
          run.bail = settings.globalConfig.bail;
          runs.push(run);
          return settings;
        }),
  );
  // The scheduler adds each file's result to this object.
  wrapExport(load('@jest/test-result'), 'makeEmptyAggregatedTestResult', (makeEmpty) => () => {
    const results = makeEmpty();
    if (runs.length > 0) runs.at(-1).results ??= results;
    return results;
  });
  wrapExport(core, 'runCLI', (runCLI) => (...parameters) => {
    const run = {};
    starting = run;
    return runCLI(...parameters).then((outcome) => {
      run.ended = true;
      session?.finish();
      return outcome;
    });
  });
};
