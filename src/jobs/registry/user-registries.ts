import { parse as parseToml } from 'smol-toml';
import { userPath } from '../../sandbox/hidden.ts';
import { readOrEmpty } from '../../support/files.ts';

export interface Registry {
  protocol: 'npm' | 'python' | 'go' | 'cargo';
  /** As the user wrote it, less its login. */
  url: string;
  /** The `Authorization` header that it takes. */
  login?: string;
  /** The variable through which a tool is told of it. */
  variable?: string;
  /** The npm scope that it serves, such as `@acme`. */
  scope?: string;
  /** Other variables that the tool needs for it. */
  settings?: Record<string, string>;
}

/** Reads a settings file in the project's root. Only what the user wrote counts, never what a change brings. */
export type ProjectFile = (name: string) => Promise<string>;

interface UvSettings {
  'index-url'?: string;
  index?: { url?: string; default?: boolean }[];
}

export interface CargoSettings {
  source?: Record<string, { 'replace-with'?: string; registry?: string }>;
  registries?: Record<string, { index?: string; token?: string }>;
}

const NPM_HOST = 'registry.npmjs.org';

const { env } = process;
const usersFile = (name: string): string => readOrEmpty(userPath(name));
const basic = (user: string, password: string): string =>
  `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
const expand = (text: string): string => text.replace(/\$\{(\w+)\??\}/g, (_, name: string) => env[name] ?? '');

/** A malformed file sets nothing here. The tool that owns it says what is wrong. */
export function toml<T>(text: string): Partial<T> {
  try {
    return parseToml(text) as T;
  } catch {
    return {};
  }
}

function netrcLogin(host: string): string | undefined {
  const machines = readOrEmpty(env.NETRC ?? userPath('.netrc')).split(/\bmachine\s+/);
  const entry = machines.find((each) => each.split(/\s/)[0] === host) ?? '';
  const [user, password] = ['login', 'password'].map((key) => new RegExp(`\\b${key}\\s+(\\S+)`).exec(entry)?.[1]);
  return password && basic(user ?? '', password);
}

function registry(protocol: Registry['protocol'], address: string, more: Partial<Registry>): Registry[] {
  if (!/^https?:/.test(address) || !URL.canParse(address)) return [];
  const { username, password, hostname } = new URL(address);
  const inUrl = username ? basic(decodeURIComponent(username), decodeURIComponent(password)) : undefined;
  const login = inUrl ?? more.login ?? (protocol === 'npm' ? undefined : netrcLogin(hostname));
  return [{ ...more, protocol, url: address.replace(/(?<=:\/\/)[^/]*@/, ''), login }];
}

/** npm takes the login of the longest `//host/path/` that the registry's address starts with. */
function npmLogin(settings: Map<string, string>, address: string): string | undefined {
  for (let place = address.replace(/^https?:|\/+$/g, ''); place.length > 2; place = place.replace(/\/?[^/]*$/, '')) {
    const value = (key: string): string | undefined =>
      settings.get(`${place}/:${key}`) ?? settings.get(`${place}:${key}`);
    const password = Buffer.from(value('_password') ?? '', 'base64').toString();
    if (value('_authToken')) return `Bearer ${value('_authToken')}`;
    if (value('_auth')) return `Basic ${value('_auth')}`;
    if (password) return basic(value('username') ?? '', password);
  }
  return undefined;
}

/** npm downloads from the addresses in its lock file. This names those that it takes for the registry's. */
async function npmHostRule(address: string, projectFile: ProjectFile): Promise<Registry['settings']> {
  const host = URL.canParse(address) ? new URL(address).hostname : NPM_HOST;
  if (host === NPM_HOST) return undefined;
  const hasBothHosts = (await projectFile('package-lock.json')).includes(NPM_HOST);
  return { npm_config_replace_registry_host: hasBothHosts ? 'always' : host };
}

async function npmRegistries(projectFile: ProjectFile): Promise<Registry[]> {
  const users = readOrEmpty(env.npm_config_userconfig ?? env.NPM_CONFIG_USERCONFIG ?? userPath('.npmrc'));
  const lines = expand(`${users}\n${await projectFile('.npmrc')}`).matchAll(/^([^\s#;=]+) *= *"?([^"\r\n]*)/gm);
  const settings = new Map([...lines].map(([, key = '', value = '']) => [key, value.trim()]));
  const named = (address: string, more: Partial<Registry>): Registry[] =>
    registry('npm', address, { ...more, login: more.login ?? npmLogin(settings, address) });
  const main = env.npm_config_registry ?? env.NPM_CONFIG_REGISTRY ?? settings.get('registry') ?? `https://${NPM_HOST}/`;

  const yarnrc = expand(`${await projectFile('.yarnrc.yml')}\n${usersFile('.yarnrc.yml')}`);
  const ofYarn = (key: string): string | undefined => new RegExp(`^${key}: *["']?([^"'\\s]+)`, 'm').exec(yarnrc)?.[1];
  const yarnServer = env.YARN_NPM_REGISTRY_SERVER ?? ofYarn('npmRegistryServer');
  const yarnToken = yarnServer && (env.YARN_NPM_AUTH_TOKEN ?? ofYarn('npmAuthToken'));
  return [
    ...named(main, { variable: 'npm_config_registry', settings: await npmHostRule(main, projectFile) }),
    ...named(yarnServer ?? main, {
      variable: 'YARN_NPM_REGISTRY_SERVER',
      login: yarnToken ? `Bearer ${yarnToken}` : undefined,
    }),
    ...[...settings].flatMap(([key, address]) =>
      /^@.+:registry$/.test(key) ? named(address, { scope: key.replace(/:registry$/, '') }) : [],
    ),
  ];
}

async function pythonRegistries(projectFile: ProjectFile): Promise<Registry[]> {
  const PYPI = 'https://pypi.org/simple';
  const files = [
    env.PIP_CONFIG_FILE ?? '',
    userPath('.config/pip/pip.conf'),
    userPath('.pip/pip.conf'),
    '/etc/pip.conf',
  ];
  const pipConf = files.map(readOrEmpty).join('\n');
  const ofPip = (key: string): string | undefined =>
    new RegExp(`^${key.replaceAll('-', '[-_]')} *[=:](.*(\\n[ \\t].*)*)`, 'm').exec(pipConf)?.[1]?.trim();
  const extra = (env.PIP_EXTRA_INDEX_URL ?? ofPip('extra-index-url') ?? '').split(/\s+/);

  const uvSettings = [
    toml<UvSettings>(await projectFile('uv.toml')),
    toml<{ tool: { uv?: UvSettings } }>(await projectFile('pyproject.toml')).tool?.uv ?? {},
    toml<UvSettings>(usersFile('.config/uv/uv.toml')),
  ];
  const ofUv = uvSettings.flatMap((each) => each.index?.find((index) => index.default)?.url ?? each['index-url'] ?? []);
  return [
    ...registry('python', env.PIP_INDEX_URL ?? ofPip('index-url') ?? PYPI, { variable: 'PIP_INDEX_URL' }),
    ...extra.flatMap((address) => registry('python', address, { variable: 'PIP_EXTRA_INDEX_URL' })),
    // `uv add` would write the newer UV_DEFAULT_INDEX into pyproject.toml.
    ...registry('python', env.UV_DEFAULT_INDEX ?? env.UV_INDEX_URL ?? ofUv[0] ?? PYPI, { variable: 'UV_INDEX_URL' }),
  ];
}

function goRegistries(): Registry[] {
  const stored = ['.config/go/env', 'Library/Application Support/go/env'].map(usersFile).join('\n');
  const proxies = env.GOPROXY || (/^GOPROXY=(.+)$/m.exec(stored)?.[1] ?? 'https://proxy.golang.org');
  return proxies.split(/[,|]/).flatMap((address) => registry('go', address, { variable: 'GOPROXY' }));
}

export const usersCargoConfig = (): string => usersFile('.cargo/config') || usersFile('.cargo/config.toml');

function cargoRegistries(): Registry[] {
  const { source, registries } = toml<CargoSettings>(usersCargoConfig());
  const name = source?.['crates-io']?.['replace-with'];
  if (!name) return registry('cargo', 'https://index.crates.io/', {});
  const index = source?.[name]?.registry ?? registries?.[name]?.index ?? '';
  const token =
    env[`CARGO_REGISTRIES_${name.toUpperCase().replaceAll('-', '_')}_TOKEN`] ??
    toml<CargoSettings>(usersFile('.cargo/credentials.toml')).registries?.[name]?.token;
  return index.startsWith('sparse+') ? registry('cargo', index.slice('sparse+'.length), { login: token }) : [];
}

/** The registries that the user's own package managers would ask. */
export async function userRegistries(projectFile: ProjectFile): Promise<Registry[]> {
  const [npm, python] = await Promise.all([npmRegistries(projectFile), pythonRegistries(projectFile)]);
  return [...npm, ...python, ...goRegistries(), ...cargoRegistries()];
}
