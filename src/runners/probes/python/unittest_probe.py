"""Listens to the result object of the outermost suite, so it works under any runner that is built on unittest."""
import atexit
import os
import re
import sys

from _fak_report import KEEP_GOING, ONLY, Outcome, Report, from_root, is_wanted, last_line_in, skipped_in, stable

RUNNERS_THAT_EXIT = ('unittest.main', 'django.core.management.commands.test')

# The report of a run whose tests are being loaded.
loading = None


def begin():
    global loading
    loading = loading or Report.begin('unittest')


@atexit.register
def report_failed_load():
    error = getattr(sys, 'last_value', None)
    if not loading or not isinstance(error, Exception):
        return
    from traceback import format_exception

    report_unloaded(loading, ''.join(format_exception(type(error), error, error.__traceback__)))
    loading.end(stopped_early=True)


def report_unloaded(report, traceback):
    """The first file of the project in the traceback is the one that was being loaded."""
    library = os.path.dirname(os.__file__)
    paths = [path for path in re.findall(r'File "([^<"][^"]*)"', traceback) if not path.startswith(library)]
    files = [file for file in map(from_root, paths) if not file.startswith('../') and 'site-packages' not in file]
    reason = traceback.strip().splitlines()[-1]
    if reason.startswith('SystemExit'):
        report.cut_short('A test file exited while unittest loaded it.')
    if files:
        report.unloaded(re.sub(r'/?__init__\.py$', '', files[0]), reason)
    else:
        report.other_failure(reason)


def attach(unittest):
    init_parsers = unittest.TestProgram._initArgParsers

    # `main` calls this before it loads the tests. A wrapper around the loading would show in tracebacks.
    def begin_and_init_parsers(program):
        if not {'-h', '--help'} & set(sys.argv):
            begin()
        init_parsers(program)

    unittest.TestProgram._initArgParsers = begin_and_init_parsers
    unittest.BaseTestSuite.__call__ = listened_to(unittest.BaseTestSuite.__call__)
    unittest.TestSuite.run = listened_to(unittest.TestSuite.run)
    if KEEP_GOING:
        go_on_after_failed_imports(unittest)


def go_on_after_failed_imports(unittest):
    """Of a module that is named on the command line, unittest itself survives only an ImportError."""
    load = unittest.TestLoader.loadTestsFromName

    def load_or_fail(loader, name, module=None):
        try:
            return load(loader, name, module)
        except Exception:
            if not loading:
                raise
            return unittest.loader._make_failed_import_test(name, loader.suiteClass)[0]

    unittest.TestLoader.loadTestsFromName = load_or_fail


def listened_to(run):
    def run_suite(suite, result, *args, **kwargs):
        global loading
        begin()
        report, loading = loading, None
        if not report:
            return run(suite, result, *args, **kwargs)
        if ONLY is not None:
            deselect(suite)
        listener = Listener(report, suite, result)
        try:
            returned = run(suite, result, *args, **kwargs)
        except BaseException as error:
            report.cut_short('unittest was ended in the middle by %s.' % type(error).__name__)
            raise
        finally:
            listener.end()
        return returned

    return run_suite


def is_suite(test):
    return isinstance(test, sys.modules['unittest'].BaseTestSuite)


def is_placeholder(test):
    """unittest makes a test of each module that failed or skipped as it was imported."""
    return type(test).__module__ == 'unittest.loader'


def cases_of(suite):
    for test in suite:
        if is_suite(test):
            yield from cases_of(test)
        elif hasattr(test, 'id'):
            yield test


def deselect(suite):
    def stays(test):
        if is_suite(test):
            deselect(test)
        if is_suite(test) or is_placeholder(test) or not hasattr(test, 'id'):
            return True
        identity = identify(test)
        return is_wanted(identity['file'], identity['name'])

    suite._tests[:] = filter(stays, suite._tests)


def source_of(test):
    if hasattr(test, '_dt_test'):
        return test._dt_test.filename
    if is_placeholder(test):
        stem = test._testMethodName.replace('.', '/')
        paths = (os.path.join(entry, stem + ending) for entry in sys.path for ending in ('.py', ''))
        return next(filter(os.path.exists, paths), None)
    return getattr(sys.modules.get(type(test).__module__), '__file__', None)


def identify(test):
    source = source_of(test)
    file = from_root(source) if source else ''
    # The module's name depends on where discovery started. The file says the same.
    name, prefix = test.id(), type(test).__module__ + '.'
    name = name[len(prefix) :] if name.startswith(prefix) else name
    method = getattr(type(test), getattr(test, '_testMethodName', ''), None)
    code = getattr(getattr(method, '__wrapped__', method), '__code__', None)
    line = code.co_firstlineno if code and code.co_filename == source else None
    return {'file': '' if file.startswith('../') else file, 'name': stable(name), 'line': line}


def describe(error):
    try:
        return '%s: %s' % (error[0].__name__, error[1])
    except Exception:
        return error[0].__name__


class Listener:
    HEARD = 'addSuccess addError addFailure addSkip addExpectedFailure addUnexpectedSuccess addSubTest stopTest'.split()

    def __init__(self, report, suite, result):
        self.report = report
        self.result = result
        self.running = {}
        # No test object is kept: unittest frees each one after it has run.
        self.waiting = {}
        for test in cases_of(suite):
            scopes = (type(test).__module__, '%s.%s' % (type(test).__module__, type(test).__qualname__))
            self.waiting.setdefault(self.key(test), []).append((identify(test), scopes))
        if KEEP_GOING:
            result.failfast = False
        for name in self.HEARD:
            if hasattr(result, name):
                setattr(result, name, self.hearing(getattr(self, name), getattr(result, name)))

    @staticmethod
    def key(test):
        # Some tests change their id while they run.
        doctest = getattr(test, '_dt_test', None)
        return type(test), getattr(test, '_testMethodName', None), doctest and doctest.name

    @staticmethod
    def hearing(ours, theirs):
        def hear(*args, **kwargs):
            # unittest cuts tracebacks as it prints them, so the probe looks first.
            ours(*args, *kwargs.values())
            return theirs(*args, **kwargs)

        return hear

    def add(self, test, status, message=None, error=None, skipping_file=None):
        if type(test).__name__ == '_ErrorHolder':
            self.add_for_fixture(test.id(), status, message)
            return
        test = test.test_case if type(test).__name__ == '_SubTest' else test
        failed_at = error and last_line_in([source_of(test)], error[2])
        self.running.setdefault(self.key(test), Outcome()).add(status, message, failed_at, skipping_file)

    def add_for_fixture(self, description, status, message):
        """After `setUpClass (module.Class)` has failed or skipped, unittest says nothing of the tests under it."""
        fixture, _, scope = description.rstrip(')').partition(' (')
        covered = [key for key, tests in self.waiting.items() if tests and scope in tests[0][1]]
        if fixture.startswith('setUp') and covered:
            for key in covered:
                for identity, _ in self.waiting.pop(key):
                    self.report.test(**identity, status=status, message=message)
        elif status == 'failed':
            self.report.other_failure('%s: %s' % (description, message))

    def addSuccess(self, test, *_):
        self.add(test, 'passed')

    def addError(self, test, error, *_):
        if is_placeholder(test):
            report_unloaded(self.report, str(error[1]))
        self.add(test, 'failed', describe(error), error)

    addFailure = addError

    def addSkip(self, test, reason, *_):
        # unittest is still handling the SkipTest, if there was one.
        self.add(test, 'skipped', reason, skipping_file=skipped_in(sys.exc_info()[1]))

    def addExpectedFailure(self, test, *_):
        self.add(test, 'skipped', 'Expected to fail.')

    def addUnexpectedSuccess(self, test, *_):
        self.add(test, 'failed', 'It was expected to fail, and passed.')

    def addSubTest(self, test, subtest, error, *_):
        if error:
            self.add(test, 'failed', describe(error), error)

    def stopTest(self, test):
        outcome = self.running.pop(self.key(test), None)
        if not outcome:
            return
        waiting = self.waiting.get(self.key(test))
        identity = waiting.pop(0)[0] if waiting else identify(test)
        if not (is_placeholder(test) and outcome.status == 'failed'):
            self.report.test(**identity, **outcome.fields())

    def end(self):
        report = self.report
        for name in self.HEARD:
            vars(self.result).pop(name, None)
        left = sum(map(len, self.waiting.values()))
        has_failed = report.failed or not report.only_tests_failed
        stopped = left > 0 and has_failed and bool(getattr(self.result, 'failfast', False))
        if left and not stopped:
            report.cut_short('unittest ended with %d of its tests not run.' % left)
        if report.only_tests_failed and not stopped and (KEEP_GOING if report.failed else ONLY is not None):
            make_runner_exit_with_zero()
        report.end(stopped)


def make_runner_exit_with_zero():
    real_exit = sys.exit

    def exit_with_zero(code=None):
        real_exit(0 if sys._getframe(1).f_globals.get('__name__') in RUNNERS_THAT_EXIT else code)

    sys.exit = exit_with_zero
