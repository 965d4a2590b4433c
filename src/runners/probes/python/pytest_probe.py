"""A pytest plugin. It is handed to pytest as an object, so there is nothing that pytest could fail to import."""
import os

import _fak_startup as startup
from _fak_report import KEEP_GOING, ONLY, Outcome, Report, from_root, is_wanted, last_line_in, skipped_in, stable
from pluggy import HookimplMarker

hook = HookimplMarker('pytest')
TESTS_FAILED, NO_TESTS = 1, 5
ONLY_LISTS = ('collectonly', 'showfixtures', 'show_fixtures_per_test')


def attach(module):
    get_config = module.get_config

    def get_config_with_probe(*args, **kwargs):
        config = get_config(*args, **kwargs)
        if not Report.current:
            config.pluginmanager.register(Probe(), 'fak')
        return config

    module.get_config = get_config_with_probe


def describe(error):
    return '%s: %s' % (type(error).__name__, error)


def reason_of(result):
    if hasattr(result, 'wasxfail'):
        return ('Expected to fail. ' + result.wasxfail).strip()
    if isinstance(result.longrepr, (tuple, list)):
        return result.longrepr[2].replace('Skipped: ', '', 1)
    crash = getattr(result.longrepr, 'reprcrash', None)
    if crash:
        return crash.message
    lines = result.longreprtext.splitlines()
    return '\n'.join([line[1:].strip() for line in lines if line.startswith('E  ')] or lines[-8:])


class Probe:
    """It listens only once pytest has a command line: tools also make configurations that never run."""

    # Innermost, since older versions of pluggy skip the outer wrappers once one of them raises.
    @hook(hookwrapper=True, trylast=True)
    def pytest_cmdline_parse(self, pluginmanager):
        report = Report.begin('pytest')
        if report:
            startup.stop_watching()
            pluginmanager.register(Listener(report), 'fak-listener')
        outcome = yield
        error = outcome.excinfo and outcome.excinfo[1]
        if not report or not error:
            return
        if type(error).__name__ == 'ConftestImportFailure':
            message = '%s did not load. %s' % (from_root(error.path), describe(error.__cause__))
            report.unloaded(from_root(os.path.dirname(str(error.path))), message)
        elif isinstance(error, Exception) and type(error).__name__ != 'Exit':
            report.other_failure(describe(error))
        else:
            report.cut_short('pytest was ended while it started: ' + describe(error))
        report.end(stopped_early=report.failed)


class Listener:
    def __init__(self, report):
        self.report = report
        self.session = None
        self.tests = {}
        self.running = {}
        self.failed_lines = {}
        self.skipping_files = {}
        self.finished = 0
        self.failures = 0
        self.stopped = False
        self.session_finished = False

    def identify(self, nodeid, location, path=None):
        file, _, name = nodeid.partition('::')
        file = from_root(path or os.path.join(self.rootdir, file))
        is_here = location[1] is not None and from_root(os.path.join(self.rootdir, location[0])) == file
        return {'file': file, 'name': stable(name) or file, 'line': location[1] + 1 if is_here else None}

    @hook(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config):
        self.rootdir = str(getattr(config, 'rootpath', None) or config.rootdir)
        option = config.option
        # The probe is not in xdist's workers, so there it could neither deselect nor lift --maxfail.
        if getattr(option, 'numprocesses', None) and (ONLY is not None or (KEEP_GOING and option.maxfail)):
            option.numprocesses = 0
        if KEEP_GOING:
            option.maxfail, option.stepwise, option.continue_on_collection_errors = 0, False, True
        outcome = yield
        error = outcome.excinfo and outcome.excinfo[1]
        code = None if error else outcome.get_result()
        printed_help = not self.session and code == 0 and self.report.only_tests_failed
        if printed_help or any(getattr(option, name, False) for name in ONLY_LISTS):
            self.report.discard()
            return
        if error and (self.session_finished or type(error).__name__ == 'UsageError'):
            self.report.other_failure(describe(error))
        elif error or not self.session_finished:
            self.report.cut_short('pytest ended before its report did.')
        elif code not in (0, NO_TESTS, self.explained_code) and self.report.only_tests_failed:
            self.report.other_failure('pytest exited with %d for another reason than a failed test.' % code)
        self.report.end(self.stopped)

    @hook(tryfirst=True)
    def pytest_sessionstart(self, session):
        self.session = session
        self.coverage = session.config.pluginmanager.get_plugin('_cov')
        if ONLY is not None and self.coverage:
            self.coverage.options.cov_fail_under = 0

    @hook(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, config, items):
        yield
        for item in items:
            self.tests[item.nodeid] = self.identify(item.nodeid, item.location, getattr(item, 'path', None))
        if ONLY is not None:
            wanted = {nodeid for nodeid, test in self.tests.items() if is_wanted(test['file'], test['name'])}
            config.hook.pytest_deselected(items=[item for item in items if item.nodeid not in wanted])
            items[:] = [item for item in items if item.nodeid in wanted]

    def pytest_collectreport(self, report):
        if report.passed:
            return
        file = from_root(os.path.join(self.rootdir, report.nodeid.partition('::')[0]))
        if report.failed:
            self.failures += 1
            self.report.unloaded(file, reason_of(report))
            if reason_of(report).startswith('SystemExit'):
                self.report.cut_short('%s exited while pytest loaded it.' % file)
        else:
            self.report.test(file=file, name=file, status='skipped', message=reason_of(report))

    @hook(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item, call):
        raised = call.excinfo
        yield
        # The exception of a unittest case is only put there by now, and another may have been replaced.
        raised = raised or call.excinfo
        if raised:
            self.failed_lines[item.nodeid] = last_line_in([str(getattr(item, 'path', ''))], raised.tb)
            self.skipping_files[item.nodeid] = skipped_in(raised.value)

    def failed_at(self, result, file):
        crash = getattr(result.longrepr, 'reprcrash', None)
        if result.nodeid in self.failed_lines:
            return self.failed_lines.pop(result.nodeid)
        # From an xdist worker there is only the place where the exception was raised.
        return crash.lineno if crash and from_root(crash.path) == file else None

    @hook(trylast=True)
    def pytest_runtest_logreport(self, report):
        if report.outcome == 'rerun':
            self.running.pop(report.nodeid, None)
            return
        if report.when == 'teardown' and report.nodeid not in self.running:
            return
        test = self.tests.get(report.nodeid) or self.identify(report.nodeid, report.location)
        outcome = self.running.setdefault(report.nodeid, Outcome())
        if report.failed:
            self.failures += 1
            outcome.add('failed', reason_of(report), self.failed_at(report, test['file']))
        elif report.skipped or hasattr(report, 'wasxfail'):
            outcome.add('skipped', reason_of(report), skipping_file=self.skipping_files.pop(report.nodeid, None))
        elif report.when == 'call':
            outcome.add('passed')
        # A test whose worker crashed has one report, of no known phase.
        if report.when not in ('setup', 'call'):
            del self.running[report.nodeid]
            self.finished += 1
            self.report.test(**test, **outcome.fields())

    def pytest_keyboard_interrupt(self, excinfo):
        if excinfo.typename == 'Interrupted' and self.report.failed:
            self.stopped = True
        else:
            self.report.cut_short('pytest was ended in the middle: ' + describe(excinfo.value))

    def pytest_internalerror(self, excinfo):
        self.report.cut_short('pytest was ended in the middle: ' + describe(excinfo.value))

    @hook(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session):
        report = self.report
        left = session.testscollected - self.finished
        if report.failed and (self.stopped or session.shouldfail or session.shouldstop):
            self.stopped = left > 0 or self.finished == 0
        elif left > 0 and report.only_tests_failed:
            report.cut_short('pytest ended with %d of its %d tests not run.' % (left, session.testscollected))
        if session.testsfailed > self.failures:
            report.other_failure(self.plugin_failure())

        excused = KEEP_GOING and report.failed and session.exitstatus == TESTS_FAILED and not self.stopped
        none_wanted = ONLY is not None and session.exitstatus == NO_TESTS
        # This comes before the other plugins' turn, so that one of them can still fail the run.
        if (excused or none_wanted) and report.only_tests_failed:
            session.exitstatus = 0
        self.explained_code = session.exitstatus if report.failed else 0
        outcome = yield
        self.session_finished = not outcome.excinfo

    def plugin_failure(self):
        total = getattr(self.coverage, 'cov_total', None)
        required = total is not None and self.coverage.options.cov_fail_under
        if required and total < required:
            return 'Coverage is %.2f%%, and %s%% is required.' % (total, required)
        return 'A pytest plugin failed the run.'
