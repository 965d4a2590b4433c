import { join } from 'node:path';
import { stringify as toToml } from 'smol-toml';
import { noProxyForLoopback } from '../../agents/proxy.ts';
import type { Place } from '../../sandbox/contract.ts';
import { withoutCredentials } from '../../sandbox/credentials.ts';
import { openPortBridge, type PortBridge } from '../../sandbox/port-bridge.ts';
import { groupBy } from '../../support/collections.ts';
import { readOrEmpty } from '../../support/files.ts';
import { writeCommand } from '../../workspace/toolchains/seed-commands.ts';
import type { Machine } from '../machine.ts';
import { RegistryProxy } from './proxy.ts';
import { type CargoSettings, type Registry, toml, userRegistries, usersCargoConfig } from './user-registries.ts';

/** What the tools need beside an address, to install from a server that only answers GET over plain HTTP. */
const TOOL_SETTINGS = {
  npm_config_audit: 'false',
  YARN_UNSAFE_HTTP_WHITELIST: '127.0.0.1',
  // The system's Python is read-only here, so pip installs in the private home.
  PIP_BREAK_SYSTEM_PACKAGES: '1',
  CARGO_NET_OFFLINE: 'false',
};

/** The user's registries, as confined commands reach them. */
export class RegistryAccess {
  readonly #machine: Machine;
  readonly #registries: Registry[];
  readonly #proxy: RegistryProxy;
  #bridge?: Promise<PortBridge>;

  private constructor(machine: Machine, registries: Registry[], proxy: RegistryProxy) {
    this.#machine = machine;
    this.#registries = registries;
    this.#proxy = proxy;
  }

  static async open(machine: Machine): Promise<RegistryAccess> {
    const { history, checkoutStatus, workspaces } = machine;
    const registries = await userRegistries(async (name) => {
      // Such a file could send this machine's variables and logins to any address.
      if (machine.isLent) return '';
      const isUntracked = [...checkoutStatus.ignored, ...checkoutStatus.secrets].includes(name);
      if (isUntracked) return readOrEmpty(join(history.repository.root, name));
      return (await history.blobs.text(workspaces.launchBase, name)) ?? '';
    });
    return new RegistryAccess(machine, registries, await RegistryProxy.start(registries));
  }

  /** A worker has no network, so all its package managers go through the proxy. */
  async forWorker(place: Place): Promise<Place> {
    await this.#redirectCargo(place);
    const redirected = this.#withVariables(place, this.#registries);
    if (this.#machine.sandbox.kind !== 'bubblewrap') return redirected;
    const { port } = this.#proxy;
    this.#bridge ??= openPortBridge([port]);
    const { mounts, prefix } = await this.#bridge;
    const socket = join(mounts[0]?.target ?? '', String(port));
    return { ...redirected, mounts: [...place.mounts, ...mounts], bridged: { port, socket, prefix } };
  }

  /**
   * A setup has the network, but no login. So it goes through the proxy for the registries that need one. uv does not,
   * since it would take its lock file for that of another registry.
   */
  forSetup(place: Place): Place {
    const protocols = new Set(this.#registries.filter(({ login }) => login).map(({ protocol }) => protocol));
    const proxied = this.#registries.filter(
      ({ protocol, variable }) => protocols.has(protocol) && variable !== 'UV_INDEX_URL',
    );
    return proxied.length > 0 ? this.#withVariables(place, proxied) : place;
  }

  async close(): Promise<void> {
    (await this.#bridge)?.close();
    await this.#proxy.close();
  }

  #withVariables(place: Place, registries: readonly Registry[]): Place {
    const named = registries.filter(({ variable }) => variable);
    const { GOPROXY, ...addresses } = Object.fromEntries(
      [...groupBy(named, ({ variable = '' }) => variable)].map(([variable, all]) => [
        variable,
        all.map(({ url }) => this.#proxy.addressOf(url)).join(variable === 'GOPROXY' ? ',' : ' '),
      ]),
    );
    const settings = Object.assign({}, TOOL_SETTINGS, ...registries.map((each) => each.settings));
    const { npm_config_registry: npm } = addresses;
    return {
      ...place,
      adjustEnvironment: (allowed, online) => {
        // Go's toolchain puts the user's own downloads before the proxies that it is given.
        const given = { ...allowed, ...(GOPROXY && { GOPROXY }) };
        const adjusted = place.adjustEnvironment?.(given, online) ?? given;
        const pnpm = npm ? { pnpm_config_registry: npm } : undefined;
        // Offline, Yarn reads the user's cache, which it cannot add to.
        const yarn = { YARN_GLOBAL_FOLDER: join(place.cache, 'yarn-berry') };
        return { ...adjusted, ...addresses, ...pnpm, ...yarn, ...settings, ...noProxyForLoopback() };
      },
    };
  }

  /** No variable can replace Cargo's source, so this writes the worker's own copy of Cargo's settings. */
  async #redirectCargo(place: Place): Promise<void> {
    const { history, sandbox, signal } = this.#machine;
    const registry = this.#registries.find(({ protocol }) => protocol === 'cargo');
    if (!registry || history.base.inBase((path) => /(^|\/)Cargo\.toml$/.test(path)).length === 0) return;
    const users = toml<CargoSettings>(withoutCredentials(usersCargoConfig()));
    const proxied = { registry: `sparse+${this.#proxy.addressOf(registry.url.replace(/\/?$/, '/'))}` };
    const source = { ...users.source, 'crates-io': { 'replace-with': 'fak' }, fak: proxied };
    const argv = ['/bin/sh', '-c', writeCommand(join(place.cache, 'cargo/config.toml'), toToml({ ...users, source }))];
    await sandbox.run({ argv, place, network: 'closed', logPath: `${place.temp}.log`, signal });
  }
}
