"""Writes the events of one run of a test runner."""
import os
import re
import sys
from json import dumps, load

import _fak_startup as startup

with open(os.path.join(startup.directory, '..', 'options.json'), encoding='utf-8') as file:
    OPTIONS = load(file)
ROOT = os.path.realpath(OPTIONS['root'])
KEEP_GOING = OPTIONS.get('keepGoing', False)
ONLY = OPTIONS.get('only')
SKIPS = {'SkipTest', 'Skipped', 'XFailed'}

TEMPORARY = '|'.join(re.escape(path.rstrip('/')) for path in (os.environ.get('TMPDIR'), '/tmp') if path)
UNSTABLE = [
    (re.compile(re.escape(ROOT) + r'(?![\w.-])'), '.'),
    (re.compile(r'(?<![\w.])(?:%s)/(?:pytest-of-[^/]+/)?[\w.-]+' % TEMPORARY), '<tmp>'),
    (re.compile(r'(?<= at )0x[0-9a-fA-F]+'), '0x'),
    (re.compile(r"(?<= id=')\d+"), ''),
    (re.compile(r'[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}'), '<uuid>'),
]


def stable(name):
    """A test's name, less what differs from one run to the next."""
    for pattern, replacement in UNSTABLE:
        name = pattern.sub(replacement, name)
    return name


def from_root(path):
    path = os.path.relpath(os.path.realpath(os.path.join(startup.cwd, str(path))), ROOT)
    return '' if path == '.' else path


def short(message):
    return '\n'.join(str(message).strip().splitlines()[:8])[:800]


def is_wanted(file, name):
    return ONLY is None or any(
        one.get('name', name) == name and (one['file'] in ('', file) or file.startswith(one['file'] + '/'))
        for one in ONLY
    )


def last_line_in(filenames, traceback):
    line = None
    while traceback:
        if traceback.tb_frame.f_code.co_filename in filenames:
            line = traceback.tb_lineno
        traceback = traceback.tb_next
    return line


def skipped_in(error):
    """The innermost file of the project that raised this skip. pytest raises one of its own over unittest's."""
    if not SKIPS & {kind.__name__ for kind in type(error).__mro__}:
        return None
    found, traceback = None, error.__traceback__
    while traceback:
        name = traceback.tb_frame.f_code.co_filename
        if not name.startswith('<') and 'site-packages' not in name and not from_root(name).startswith('../'):
            found = from_root(name)
        traceback = traceback.tb_next
    return found or skipped_in(error.__context__)


def command_line():
    if hasattr(sys, 'orig_argv'):
        return [sys.executable] + sys.orig_argv[1:]
    if startup.arguments[:1] == ['-m']:
        return [sys.executable, '-m', sys.modules['__main__'].__spec__.name] + startup.arguments[1:]
    return [sys.executable] + (startup.arguments or sys.argv)


def hide_variables():
    """Gives the tests the variables of the user's own shell. Returns the values that it replaced."""
    site = os.path.join(startup.directory, 'site')
    before = {name: os.environ[name] for name in ('FAK_REPORTS', 'PATH', 'PYTHONPATH') if name in os.environ}
    del os.environ['FAK_REPORTS']
    for name in {'PATH', 'PYTHONPATH'} & set(before):
        entries = ['' if entry == site + '/.' else entry for entry in before[name].split(os.pathsep)]
        os.environ[name] = os.pathsep.join(entry for entry in entries if not entry.startswith(startup.directory))
        if not os.environ[name]:
            del os.environ[name]
    return before


class Report:
    current = None
    again_path = None

    @classmethod
    def begin(cls, runner):
        """None for a runner that a test has started."""
        if cls.current or not os.path.isdir(os.environ.get('FAK_REPORTS', '')):
            return None
        cls.current = cls(runner)
        return cls.current

    def __init__(self, runner):
        # Tests may mock these.
        self.open, self.write, self.close, self.getpid = os.open, os.write, os.close, os.getpid
        self.pid = os.getpid()
        self.path = os.path.join(os.environ['FAK_REPORTS'], '%s-%s.events' % (runner, os.urandom(8).hex()))
        self.broken = False
        self.failed = False
        self.only_tests_failed = True
        self.variables = hide_variables()
        self.event('started', runner=runner)
        if not Report.again_path:
            Report.again_path = self.path[: -len('events')] + 'again'
            variables = ['%s=%s' % pair for pair in startup.environment.items()]
            fields = [startup.cwd] + command_line() + [''] + variables
            self.append(Report.again_path, b''.join(os.fsencode(field) + b'\0' for field in fields))

    def append(self, path, data):
        # A process that a test has forked is not the runner.
        if self.getpid() != self.pid or self.broken:
            return
        try:
            descriptor = self.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            self.write(descriptor, data)
            self.close(descriptor)
        except OSError:
            # The tests go on. A report with a gap never gets its end, so it does not pass for a whole one.
            self.broken = True

    def event(self, event, **fields):
        if fields.get('message') is not None:
            fields['message'] = short(fields['message'])
        known = {name: value for name, value in fields.items() if value is not None}
        self.append(self.path, dumps(dict(known, event=event)).encode() + b'\n')

    def test(self, **result):
        self.failed = self.failed or result['status'] == 'failed'
        self.event('test', **result)

    def unloaded(self, file, message):
        self.failed = True
        self.event('unloaded', file=file, message=message)

    def cut_short(self, message):
        self.only_tests_failed = False
        self.event('cut_short', message=message)

    def other_failure(self, message):
        self.only_tests_failed = False
        self.event('other_failure', message=message)

    def end(self, stopped_early=False):
        self.event('ended', stoppedEarly=stopped_early)
        self.release()

    def discard(self):
        """For a runner that was asked only to print something."""
        os.remove(self.path)
        if Report.again_path == self.path[: -len('events')] + 'again':
            os.remove(Report.again_path)
            Report.again_path = None
        self.release()

    def release(self):
        # A script may start another runner after this one.
        if self.getpid() == self.pid:
            os.environ.update(self.variables)
            Report.current = None


class Outcome:
    """One test's result, from the results of its phases and subtests. The worst one counts."""

    ORDER = [None, 'passed', 'skipped', 'failed']

    def __init__(self):
        self.status = self.message = self.failed_at = self.skipping_file = None

    def add(self, status, message=None, failed_at=None, skipping_file=None):
        if self.ORDER.index(status) > self.ORDER.index(self.status):
            self.status, self.message, self.failed_at, self.skipping_file = status, message, failed_at, skipping_file

    def fields(self):
        places = {'failedAt': self.failed_at, 'skippedIn': self.skipping_file}
        return dict(places, status=self.status or 'skipped', message=self.message)
