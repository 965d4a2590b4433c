import {
  entriesAt,
  type Format,
  INI_FORMAT,
  isTable,
  JSON_FORMAT,
  type Table,
  TOML_FORMAT,
  tableOf,
  valueAt,
  YAML_FORMAT,
} from './formats.ts';
import {
  afterClosing,
  blocksOf,
  elementsOf,
  quotedIn,
  replaceSpans,
  textsOf,
  withoutComments,
  withoutSpace,
  withoutXmlComments,
} from './source-text.ts';

export type Ecosystem = 'node' | 'python' | 'go' | 'cargo' | 'maven' | 'gradle' | 'bundler';

/** One fact for each declared dependency, in any order. `bumped` names the repository's own packages whose version moved. */
type Declared = (text: string, bumped: ReadonlySet<string>) => string[] | Promise<string[]>;

export interface Manifest {
  path: RegExp;
  ecosystem: Ecosystem;
  declared: Declared;
}

const NPM_KEYS = ['dependencies', 'devDependencies', 'optionalDependencies', 'peerDependencies'];
const PNPM_KEYS = ['catalog', 'catalogs', 'overrides', 'patchedDependencies'];
const PYPROJECT_KEYS = [
  'project.dependencies',
  'project.optional-dependencies',
  'dependency-groups',
  'build-system.requires',
  'tool.poetry.dependencies',
  'tool.poetry.dev-dependencies',
  'tool.poetry.group',
  'tool.pdm.dev-dependencies',
  'tool.uv.dev-dependencies',
  'tool.uv.override-dependencies',
  'tool.uv.constraint-dependencies',
  'tool.uv.sources',
];

/** Each leaf with the keys that lead to it. The order of keys and of a list's items is formatting. */
function facts(value: unknown, trail = ''): string[] {
  if (Array.isArray(value)) return value.map((item) => facts(item, trail).sort().join());
  if (isTable(value)) return Object.entries(value).flatMap(([key, inner]) => facts(inner, `${trail}/${key}`));
  return value === undefined ? [] : [`${trail}=${withoutSpace(String(value as string))}`];
}

function factsAt(table: unknown, keys: readonly string[]): string[] {
  return keys.flatMap((key) => facts(valueAt(table, ...key.split('.')), key));
}

/** A malformed file declares its whole text, so any change to it counts. */
function parsed(format: Format, declared: (table: Table, bumped: ReadonlySet<string>) => string[]): Declared {
  return async (text, bumped) => {
    const table = await tableOf(format, text);
    return table ? declared(table, bumped) : [text];
  };
}

function lines(text: string): string[] {
  return text
    .split('\n')
    .map((line) => withoutSpace(line.replace(/(^|\s)#.*/, '')).replace(/["']/g, ''))
    .filter(Boolean);
}

/** For lock files whose lines mean something only in their order. */
function sequence(text: string): string[] {
  const all = lines(text);
  return all.length === 0 ? [] : [all.join('\n')];
}

function npmRanges(manifest: unknown, bumped: ReadonlySet<string>): string[] {
  return NPM_KEYS.flatMap((key) =>
    entriesAt(manifest, key).flatMap(([name, range]) => facts(bumped.has(name) ? 'own' : range, `${key}/${name}`)),
  );
}

function npmManifest(manifest: Table, bumped: ReadonlySet<string>): string[] {
  const pins = ['overrides', 'resolutions', ...PNPM_KEYS.map((key) => `pnpm.${key}`)];
  return [...npmRanges(manifest, bumped), ...factsAt(manifest, pins)];
}

function npmLock(lock: Table, bumped: ReadonlySet<string>): string[] {
  if (!lock.packages) return facts(lock.dependencies);
  return entriesAt(lock, 'packages').flatMap(([place, entry]) => {
    const installed = place.includes('node_modules/');
    const found = installed ? factsAt(entry, ['version', 'resolved', 'integrity']) : npmRanges(entry, bumped);
    return found.map((fact) => `${place} ${fact}`);
  });
}

/** A TOML lock file's packages, but for the repository's own, which its manifests speak for. */
function lockedPackages(isOwn: (source: unknown) => boolean): Declared {
  return parsed(TOML_FORMAT, (lock) =>
    entriesAt(lock, 'package')
      .filter(([, entry]) => !isOwn(valueAt(entry, 'source')))
      .map(([, entry]) => factsAt(entry, ['name', 'version', 'source', 'checksum']).join()),
  );
}

function cargoManifest(manifest: Table): string[] {
  const owners = [['', manifest], ['workspace', manifest.workspace], ...entriesAt(manifest, 'target')] as const;
  const crates = owners.flatMap(([owner, table]) =>
    ['dependencies', 'dev-dependencies', 'build-dependencies'].flatMap((key) =>
      entriesAt(table, key).flatMap(([name, wanted]) => {
        const detail = isTable(wanted) ? wanted : { version: wanted };
        return facts(detail.path ? { ...detail, version: undefined } : detail, `${owner}/${key}/${name}`);
      }),
    ),
  );
  return [...crates, ...factsAt(manifest, ['patch', 'replace'])];
}

function setupCfg(sections: Table): string[] {
  const options = String((sections.options as string | undefined) ?? '').split(/\n(?=\S)/);
  const required = options.filter((option) => /^\w+_requires?\b/.test(option) && !option.startsWith('python'));
  const extras = (sections['options.extras_require'] as string | undefined) ?? '';
  return lines([...required, extras].join('\n').replace(/^([\w-]+) *=/gm, '$1\n'));
}

function setupPy(text: string): string[] {
  const code = text.replace(/(^|\s)#.*/g, '');
  const found: string[] = [];
  let end = 0;
  for (const match of code.matchAll(/(?:requires?|requirements|deps|dependencies)["']?\s*=\s*[[({]/gi)) {
    if (match.index < end) continue;
    const open = match.index + match[0].length - 1;
    end = afterClosing(code, open);
    found.push(quotedIn(code.slice(open, end)).map(withoutSpace).sort().join());
  }
  return found.filter(Boolean);
}

function goModule(text: string): string[] {
  let block = '';
  return text.split('\n').flatMap((raw) => {
    const line = raw.replace(/\/\/.*/, '').trim();
    if (line.endsWith('(')) block = line.slice(0, -1);
    else if (line === ')') block = '';
    else if (line !== '' && /^(require|replace|exclude|tool)\b/.test(block || line))
      return [withoutSpace(block + line)];
    return [];
  });
}

function pom(text: string): string[] {
  const xml = withoutSpace(withoutXmlComments(text));
  const values = new Map([...xml.matchAll(/<([\w.-]+)>([^<]*)<\//g)].map((match) => [match[1], match[2]]));
  const own = replaceSpans(xml, elementsOf(xml, 'parent|dependencies|build|profiles|reporting'));
  const [group] = textsOf(own, elementsOf(own, 'groupId'));
  // A parent or a dependency in the project's own group moves with the project's version.
  const ownGroup = group ?? textsOf(xml, elementsOf(xml, 'groupId'))[0] ?? '';
  return textsOf(xml, elementsOf(xml, 'dependency|parent')).map((element) =>
    element.startsWith('<parent>') && element.includes(ownGroup)
      ? replaceSpans(element, elementsOf(element, 'version'))
      : element.replace(/\$\{([\w.-]+)\}/g, (whole, name) => values.get(name) ?? whole),
  );
}

function gradleBuild(text: string): string[] {
  const code = withoutComments(text);
  const blocks = textsOf(code, blocksOf(code, /\b(dependencies|plugins)\s*\{/)).join('\n');
  const used = new Set(blocks.match(/(?<=\$\{?)\w+/g));
  const versions = code
    .split('\n')
    .filter((line) => used.has(/\b(\w+) *=/.exec(line)?.[1] ?? 'version') && !/^\s*version\b/.test(line));
  return lines(
    [blocks.replace(/\b(dependencies|plugins)\s*\{|[{};]/g, '\n').replace(/[()]/g, ''), ...versions].join('\n'),
  );
}

function gemfileLock(text: string): string[] {
  const sections = text.split(/\n(?=\S)/).filter((section) => !/^(BUNDLED WITH|PLATFORMS|CHECKSUMS)/.test(section));
  const unversioned = (section: string) => section.replace(/^( {4}\S+) \(.*/gm, '$1');
  return sequence(sections.map((section) => (section.startsWith('PATH') ? unversioned(section) : section)).join('\n'));
}

function manifest(name: string, ecosystem: Ecosystem, declared: Declared): Manifest {
  return { path: new RegExp(`(^|/)(${name})$`), ecosystem, declared };
}

function keys(format: Format, names: readonly string[]): Declared {
  return parsed(format, (table) => factsAt(table, names));
}

export const MANIFESTS: readonly Manifest[] = [
  manifest('package\\.json', 'node', parsed(JSON_FORMAT, npmManifest)),
  manifest('package-lock\\.json|npm-shrinkwrap\\.json', 'node', parsed(JSON_FORMAT, npmLock)),
  manifest('pnpm-lock\\.yaml|yarn\\.lock', 'node', sequence),
  manifest('pnpm-workspace\\.yaml', 'node', keys(YAML_FORMAT, PNPM_KEYS)),
  manifest('((dev|test|tests|ci)[-_.])?(requirements|constraints)([-_./][\\w.-]+)?\\.(txt|in)', 'python', lines),
  manifest('pyproject\\.toml', 'python', keys(TOML_FORMAT, PYPROJECT_KEYS)),
  manifest('setup\\.cfg', 'python', parsed(INI_FORMAT, setupCfg)),
  manifest('setup\\.py', 'python', setupPy),
  manifest('Pipfile', 'python', keys(TOML_FORMAT, ['packages', 'dev-packages'])),
  manifest('Pipfile\\.lock', 'python', keys(JSON_FORMAT, ['default', 'develop'])),
  manifest(
    '(uv|poetry|pdm)\\.lock',
    'python',
    lockedPackages((source) => factsAt(source, ['editable', 'virtual']).length > 0),
  ),
  manifest('go\\.(mod|work)', 'go', goModule),
  manifest('go\\.sum', 'go', lines),
  manifest('Cargo\\.toml', 'cargo', parsed(TOML_FORMAT, cargoManifest)),
  manifest(
    'Cargo\\.lock',
    'cargo',
    lockedPackages((source) => source === undefined),
  ),
  manifest('pom\\.xml', 'maven', pom),
  manifest('build\\.gradle(\\.kts)?', 'gradle', gradleBuild),
  manifest('[\\w-]+\\.versions\\.toml', 'gradle', keys(TOML_FORMAT, ['versions', 'libraries', 'bundles', 'plugins'])),
  manifest('gradle\\.lockfile', 'gradle', lines),
  manifest('Gemfile|gems\\.rb', 'bundler', lines),
  manifest('[\\w.-]+\\.gemspec', 'bundler', (text) =>
    lines(text).flatMap((line) => /add_\w{0,20}dependency.*/.exec(line)?.[0].replace(/[()]|runtime_/g, '') ?? []),
  ),
  manifest('Gemfile\\.lock|gems\\.locked', 'bundler', gemfileLock),
];
