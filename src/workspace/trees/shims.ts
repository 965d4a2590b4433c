import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

// Both lie in a workspace's git directory, where neither the project's tools nor the readback look.
export const PROGRAM_SHIMS = '.git/fak/bin';
export const PYTHON_SHIMS = '.git/fak/python';

/** An overlay refuses to rename a directory that it did not make. `mv` then copies it; `git mv` would give up. */
const GIT = `#!/bin/sh
entries=:$PATH: own=:\${0%/*}:
entries=\${entries%%"$own"*}:\${entries#*"$own"}
entries=\${entries#:}
PATH=\${entries%:}
if [ "\${1-}" = mv ]; then
  for path; do
    if [ -d "\${source-}" ] && [ ! -L "$source" ] && [ ! -e "$source.fak" ]; then
      mv -- "$source" "$source.fak" && mv -- "$source.fak" "$source"
    fi
    source=\${seen:+\${path%/}} seen=1
  done
fi
exec git "$@"
`;

/** An editable install in any Python outside the workspace names the user's checkout. This runs just after it is read. */
const siteCustomize = (checkout: string): string => `import os, sys

def _relocate():
    here = os.path.dirname(os.path.abspath(__file__))
    checkout, workspace = ${JSON.stringify(checkout)}, os.path.normpath(here + '/../../..')

    def moved(path):
        if isinstance(path, list):
            return [moved(each) for each in path]
        return workspace + path[len(checkout):] if (path + '/').startswith(checkout + '/') else path

    sys.path[:] = moved([path for path in sys.path if path != here])
    for name, finder in list(sys.modules.items()):
        if name.startswith('__editable__'):
            for table in getattr(finder, 'MAPPING', {}), getattr(finder, 'NAMESPACES', {}):
                table.update({package: moved(path) for package, path in table.items()})

    this = sys.modules.pop('sitecustomize')
    try:
        import sitecustomize
    except ImportError:
        sys.modules['sitecustomize'] = this

_relocate()
`;

function write(directory: string, name: string, content: string): void {
  mkdirSync(directory, { recursive: true });
  writeFileSync(join(directory, name), content, { mode: 0o755 });
}

export const writeGitShim = (files: string): void => write(join(files, PROGRAM_SHIMS), 'git', GIT);

export const writePythonShim = (files: string, checkout: string): void =>
  write(join(files, PYTHON_SHIMS), 'sitecustomize.py', siteCustomize(checkout));
