import { join } from 'node:path';
import type { Place } from './contract.ts';

const ALLOWED = new RegExp(
  `^(${[
    'PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|CI|LANG|LANGUAGE|LC_\\w+|XDG_(CONFIG|DATA)_(HOME|DIRS)',
    'SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE',
    'NODE_PATH|NVM_DIR|VOLTA_HOME|PNPM_HOME|BUN_INSTALL|ASDF_(DATA_)?DIR|MISE_DATA_DIR',
    'VIRTUAL_ENV|PYENV_(ROOT|VERSION)|CONDA_PREFIX|PYTHONPATH',
    'GOROOT|GOPATH|GOFLAGS|GOTOOLCHAIN|GOPRIVATE|GONO(PROXY|SUMDB)|CGO_ENABLED|CARGO_HOME|RUSTFLAGS|RUSTUP_(HOME|TOOLCHAIN)',
    'JAVA_HOME|M2_HOME|ANDROID_(HOME|SDK_ROOT)|GEM_(HOME|PATH)|RBENV_(ROOT|VERSION)|DOTNET_ROOT',
    'CC|CXX|PKG_CONFIG_PATH|LD_LIBRARY_PATH|SDKROOT|DEVELOPER_DIR',
  ].join('|')})$`,
);
const ALLOWED_ONLINE = /^(https?|no)_proxy$/i;

/** Set for everything that fak starts, so that a worker cannot launch a run of its own. */
export const CHILD_MARKER = 'FAK_ORCHESTRATION_CHILD';

interface EnvironmentOptions {
  cache: string;
  temp: string;
  online: boolean;
  /** Names that the user lets through. */
  extra: readonly string[];
  adjustEnvironment?: Place['adjustEnvironment'];
}

export function confinedEnvironment(options: EnvironmentOptions): Record<string, string> {
  const { cache, temp, online, extra, adjustEnvironment } = options;
  const inherited = (wanted: (name: string) => boolean): Record<string, string> =>
    Object.fromEntries(
      Object.entries(process.env).flatMap(([name, value]) => (wanted(name) ? [[name, value ?? '']] : [])),
    );
  const allowed = {
    ...inherited((name) => ALLOWED.test(name) || (online && ALLOWED_ONLINE.test(name))),
    npm_config_cache: join(cache, 'npm'),
    npm_config_update_notifier: 'false',
    ...inherited((name) => extra.includes(name)),
  };
  const adjusted = adjustEnvironment?.(allowed, online) ?? allowed;
  return { ...adjusted, TMPDIR: temp, XDG_CACHE_HOME: cache, [CHILD_MARKER]: '1' };
}
