"""Notes how this Python was started, and attaches a probe to each test runner that it imports."""
import os
import sys

PROBES = {'_pytest.config': 'pytest_probe', 'unittest': 'unittest_probe'}

directory = None
cwd = os.getcwd()
environment = dict(os.environ)
arguments = list(getattr(sys, 'argv', []))


class ImportWatcher:
    def __init__(self):
        self.waiting = set(PROBES)

    def find_spec(self, name, path=None, target=None):
        if name not in self.waiting:
            return None
        # Another finder may ask all the finders in turn, as this one does.
        self.waiting.remove(name)
        try:
            specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if hasattr(finder, 'find_spec'))
            spec = next(filter(None, specs), None)
        finally:
            self.waiting.add(name)
        if spec and hasattr(spec.loader, 'exec_module'):
            spec.loader = AttachingLoader(spec.loader)
        return spec


class AttachingLoader:
    def __init__(self, loader):
        self.loader = loader

    def __getattr__(self, name):
        return getattr(self.loader, name)

    def exec_module(self, module):
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        attach(module)


def stop_watching():
    sys.meta_path[:] = [finder for finder in sys.meta_path if not isinstance(finder, ImportWatcher)]


def is_unittest_script(path):
    name = os.path.basename(path)
    if not name.endswith('.py') or not (name.startswith('test') or name.endswith(('_test.py', '_tests.py'))):
        return False
    try:
        with open(path, 'rb') as script:
            return any(b'unittest.main(' in line.partition(b'#')[0] for line in script)
    except OSError:
        return False


def load(name):
    """Like this module, the others get no file name. So coverage.py never counts them towards a project's threshold."""
    key = '_fak_' + name
    if key not in sys.modules:
        module = type(sys)(key)
        with open(os.path.join(directory, name + '.py'), 'rb') as source:
            exec(compile(source.read(), '<%s>' % key, 'exec'), module.__dict__)
        sys.modules[key] = module
    return sys.modules[key]


def attach(module):
    try:
        load('report')
        load(PROBES[module.__name__]).attach(module)
    except Exception:
        # A runner that is too different goes unread. It must still run.
        pass


def watch(probe_directory):
    global directory
    directory = probe_directory
    sys.meta_path.insert(0, ImportWatcher())
    for name in PROBES:
        if name in sys.modules:
            attach(sys.modules[name])

    # Such a script imports the product before it calls the runner, and the product may exit.
    if arguments and is_unittest_script(arguments[0]):
        load('report')
        load('unittest_probe').begin()
