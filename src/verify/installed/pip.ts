import { posix } from 'node:path';
import { inspect } from 'node:util';
import { jsonObject } from '../../support/json.ts';
import { shellWord } from '../../support/text.ts';
import { stringsAt, TOML_FORMAT, tableOf, valueAt } from '../check-files/formats.ts';
import { nameOf, type TreeReader } from '../check-files/tree.ts';
import { complaint, type Inquiry, type Manager, onBothTrees, type Project, unlessSetUp } from './manager.ts';
import {
  changedRequirements,
  isRequirementsFile,
  packageName,
  removedRequirements,
  requirementsIn,
} from './python-requirements.ts';

/** Reads `[text, is a constraint]` pairs, and prints those that the installed packages' metadata do not satisfy. */
const PRINT_MISSING = `
import json, os, re, sys
from importlib import metadata
sys.path.append(os.path.dirname(sys.argv[2]))
try:
    from pip._vendor.packaging.requirements import Requirement
except ImportError:
    from packaging.requirements import Requirement
sys.path.pop()
sys.path.remove("")
missing, seen = [], set()

def came_from(source, package):
    origin = json.loads(package.read_text("direct_url.json") or "{}")
    source = re.sub(r"^\\w+\\+|#.*|\\[.*\\]$", "", source)
    url, vcs = origin.get("url", ""), origin.get("vcs_info", {})
    if "://" not in source:
        return os.path.isdir(source) or url.endswith("/" + os.path.basename(source))
    return source in [url, f"{url}@{vcs.get('requested_revision')}", f"{url}@{vcs.get('commit_id')}"]

def check(text, is_constraint=False, extra=""):
    try:
        wanted = Requirement(text)
    except ValueError:
        wanted = None
    if not wanted or os.path.exists(text):
        if not any(came_from(text, package) for package in metadata.distributions()):
            missing.append(text)
        return
    if (text, extra) in seen or (wanted.marker and not wanted.marker.evaluate({"extra": extra})):
        return
    seen.add((text, extra))
    try:
        package = metadata.distribution(wanted.name)
    except metadata.PackageNotFoundError:
        return is_constraint or missing.append(text)
    if not wanted.specifier.contains(package.version, prereleases=True) or (wanted.url and not came_from(wanted.url, package)):
        return missing.append(f"{text} (found {package.version})")
    for inner in [] if is_constraint else package.requires or []:
        for name in wanted.extras or [""]:
            check(inner, extra=name)

for text, is_constraint in json.loads(sys.argv[1]):
    check(text, is_constraint)
print(json.dumps({"missing": missing}))`;

/**
 * The Python of the project's own environment, else the repository's, else the one on PATH. It is named by its own
 * path, since after an install pyenv's shim would fail at writing to the user's home.
 */
function pythonOf({ directory }: Project): string {
  const root = posix.relative(`/${directory}`, '/');
  const environments = ['.venv', 'venv', ...(root ? [`${root}/.venv`, `${root}/venv`] : [])];
  const path = environments.map((name) => `${name}/bin:`).join('');
  return `"$(PATH=${path}$PATH python3 -c "import sys; print(sys.executable)")"`;
}

async function installTargets({ directory, files }: Project, tree: TreeReader): Promise<string[]> {
  const targets: string[] = [];
  for (const path of files) {
    const inner = shellWord(posix.relative(`/${directory}`, `/${path}`));
    const required = await requirementsIn(tree, path);
    if (!isRequirementsFile(path)) targets.push(...(required.length > 0 ? ['-e .'] : []));
    else if ((await tree.read(path)) !== undefined)
      targets.push(`${path.includes('constraints') ? '-c' : '-r'} ${inner}`);
  }
  return [...new Set(targets)];
}

const pipInstall = (project: Project, targets: string[]): string =>
  targets.length > 0 ? `${pythonOf(project)} -m pip install ${targets.join(' ')}` : '';

/** What a package is built with leaves no trace in the environment, and pip cannot read other tools' tables. */
const NO_REQUIREMENTS = [
  'build-system.requires',
  ...['dependencies', 'dev-dependencies', 'group'].map((key) => `tool.poetry.${key}`),
  ...['sources', 'override-dependencies', 'constraint-dependencies'].map((key) => `tool.uv.${key}`),
  'tool.pdm.dev-dependencies',
];

async function withoutMetadata(inquiry: Inquiry): Promise<string[]> {
  const changed: string[] = [];
  for (const path of inquiry.files.filter((file) => nameOf(file) === 'pyproject.toml')) {
    const [before, after] = await onBothTrees(inquiry, async (tree) => {
      const table = await tableOf(TOML_FORMAT, await tree.read(path));
      const values = NO_REQUIREMENTS.map((key) => valueAt(table, ...key.split('.')));
      return table ? inspect(values, { depth: null, maxArrayLength: null }) : 'malformed';
    });
    if (before !== after) changed.push(`what ${path} declares for its build tool`);
  }
  return changed;
}

export const pip: Manager = {
  ecosystem: 'python',
  markers: [],
  lockNames: [],
  install: async (project, tree) => pipInstall(project, await installTargets(project, tree)),
  removed: removedRequirements,

  async installChanged(inquiry) {
    const optional = (await changedRequirements(inquiry)).filter(({ kind }) => kind === 'extra' || kind === 'group');
    const named = optional.filter(({ text }) => /^\w/.test(text)).map(({ text }) => shellWord(text));
    return pipInstall(inquiry, [...(await installTargets(inquiry, inquiry.result)), ...named]);
  },

  async missing(inquiry) {
    const unknown = unlessSetUp(inquiry, await withoutMetadata(inquiry));
    const changed = await changedRequirements(inquiry);
    if (changed.length === 0) return unknown;
    const wanted = JSON.stringify(changed.map(({ text, kind }) => [text, kind === 'constraint']));
    // An environment that uv made has no pip, so it borrows the parser of the one on PATH.
    const otherPip = `"$(python3 -c 'import pip; print(pip.__path__[0])')"`;
    const answer = await inquiry.ask(
      `${pythonOf(inquiry)} -c ${shellWord(PRINT_MISSING)} ${shellWord(wanted)} ${otherPip}`,
    );
    const printed = jsonObject(answer.stdout);
    return [...(printed ? stringsAt(printed, 'missing') : [complaint('Python', answer)]), ...unknown];
  },

  updateLock: ({ directory, files }) =>
    files
      .filter((path) => path.endsWith('.in'))
      .map((path) => `pip-compile ${shellWord(posix.relative(`/${directory}`, `/${path}`))}`)
      .join(' && '),

  /** pip has no lock file, but pip-compile keeps one beside each `.in` file. */
  async lockFaults(inquiry) {
    const faults: string[] = [];
    for (const source of inquiry.files.filter((path) => path.endsWith('.in'))) {
      const compiled = source.replace(/in$/, 'txt');
      if ((await inquiry.result.read(compiled)) === undefined) continue;
      const pinned = new Set((await requirementsIn(inquiry.result, compiled)).map(({ text }) => packageName(text)));
      const lacking = (await changedRequirements({ ...inquiry, files: [source] })).filter(
        ({ text, kind }) => kind === 'plain' && !/[;:/]/.test(text) && !pinned.has(packageName(text)),
      );
      faults.push(...lacking.map(({ text }) => `${compiled} lacks ${text}`));
    }
    return faults;
  },
};
