# Every Python that a check starts runs this file, so it has to parse in Python 2 as well.
import os
import sys


def _start():
    here = os.path.dirname(os.path.abspath(__file__))

    # `here/.` was put in an empty PYTHONPATH. There, `$PYTHONPATH:src` would have named the working directory too.
    entries = [entry for entry in os.environ.get('PYTHONPATH', '').split(os.pathsep) if entry != here]
    if here + '/.' in entries and len(entries) > 1 and here in sys.path:
        before = [os.path.abspath(entry) for entry in entries[: entries.index(here + '/.')]]
        sys.path.insert(sys.path.index(before[-1]) + 1 if before else 0, os.getcwd())
    sys.path[:] = [path for path in sys.path if os.path.abspath(path) != here]

    if sys.version_info >= (3, 6) and os.environ.get('FAK_REPORTS'):
        startup = sys.modules['_fak_startup'] = type(sys)('_fak_startup')
        with open(os.path.join(here, '..', 'startup.py'), 'rb') as source:
            exec(compile(source.read(), '<_fak_startup>', 'exec'), startup.__dict__)
        startup.watch(os.path.dirname(here))

    # The project or the distribution may have a file of this name too.
    this = sys.modules.pop('sitecustomize')
    try:
        __import__('sitecustomize')
    except ImportError as error:
        if getattr(error, 'name', 'sitecustomize') != 'sitecustomize':
            raise
    finally:
        sys.modules.setdefault('sitecustomize', this)


_start()
