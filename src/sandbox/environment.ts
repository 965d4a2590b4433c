import { delimiter, isAbsolute, join } from 'node:path';
import type { Place } from './contract.ts';
import { withoutUrlLogins } from './credentials.ts';

const anyOf = (...patterns: string[]): RegExp => new RegExp(`^(${patterns.join('|')})$`);

/** Variables that name a toolchain or certificates. Commands may read what they name. */
const TOOLCHAIN_PATHS = anyOf(
  'SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE',
  'NODE_PATH|(NVM|FNM)_DIR|VOLTA_HOME|PNPM_HOME|BUN_INSTALL|ASDF_(DATA_)?DIR|MISE_DATA_DIR',
  'VIRTUAL_ENV|PYENV_ROOT|CONDA_PREFIX|MAMBA_ROOT_PREFIX|PYTHONPATH|GOROOT|RUSTUP_HOME',
  'JAVA_HOME|M2_HOME|ANDROID_(HOME|SDK_ROOT)|GEM_(HOME|PATH)|RBENV_ROOT|DOTNET_ROOT',
  'CC|CXX|PKG_CONFIG_PATH|LD_LIBRARY_PATH|SDKROOT|DEVELOPER_DIR',
);
const OTHER_ALLOWED = anyOf(
  'PATH|USER|LOGNAME|SHELL|TERM|TZ|CI|LANG|LANGUAGE|LC_\\w+|XDG_(CONFIG|DATA)_DIRS|(PYENV|RBENV)_VERSION',
  'GOPATH|GOFLAGS|GOTOOLCHAIN|GOPRIVATE|GONO(PROXY|SUMDB)|CGO_ENABLED|RUSTFLAGS|RUSTUP_TOOLCHAIN',
);
/** A private home replaces these. */
const HOME_PATHS = anyOf('HOME|XDG_(CONFIG|DATA)_HOME|CARGO_HOME');
const PROXIES = /^(https?|no)_proxy$/i;

/** Set for everything that fak starts, so that a worker cannot launch a run of its own. */
export const CHILD_MARKER = 'FAK_ORCHESTRATION_CHILD';

interface EnvironmentOptions extends Pick<Place, 'cache' | 'temp' | 'home' | 'adjustEnvironment'> {
  online: boolean;
  /** Names that the user lets through. */
  extra: readonly string[];
}

function inherited(wanted: (name: string) => boolean, clean = (value: string) => value): Record<string, string> {
  const names = Object.keys(process.env).filter(wanted);
  return Object.fromEntries(names.map((name) => [name, clean(process.env[name] ?? '')]));
}

export function toolchainPaths(): string[] {
  const values = Object.values(inherited((name) => TOOLCHAIN_PATHS.test(name)));
  return values.flatMap((value) => value.split(delimiter)).filter(isAbsolute);
}

export function confinedEnvironment(options: EnvironmentOptions): Record<string, string> {
  const { cache, temp, home, online, extra, adjustEnvironment } = options;
  const allowed = {
    ...inherited((name) => TOOLCHAIN_PATHS.test(name) || OTHER_ALLOWED.test(name), withoutUrlLogins),
    ...inherited((name) => (!home && HOME_PATHS.test(name)) || (online && PROXIES.test(name))),
    npm_config_cache: join(cache, 'npm'),
    npm_config_update_notifier: 'false',
    ...inherited((name) => extra.includes(name)),
  };
  const adjusted = adjustEnvironment?.(allowed, online) ?? allowed;
  return { ...adjusted, ...(home && { HOME: home }), TMPDIR: temp, XDG_CACHE_HOME: cache, [CHILD_MARKER]: '1' };
}
