import { tokenIn } from '../../gateway/credentials.ts';
import { codexHome } from '../../support/agent-logins.ts';
import { findProgram } from '../../support/installation.ts';
import { takeFlag } from '../arguments.ts';
import { variablesMatching } from '../user-files.ts';
import type { ConfigRequest, VendorConfig } from '../vendor.ts';
import { chosenProvider, readConfig, readManagedConfig } from './config.ts';
import { execArguments } from './exec.ts';
import { guardedLaunch, refuseOtherRoutes } from './guarded.ts';
import { findLogin, usesKeyring } from './login.ts';
import { renewIfExpiring, renewRefused } from './renewal.ts';
import { throughGateway, withVersion } from './route.ts';

const LOGIN_VARIABLES = /^(CODEX_(ACCESS_TOKEN|CA_CERTIFICATE))$/;

/** The session bus, on which Linux's keyring answers. */
function keyringSocket(): string[] {
  return /^unix:path=([^,;]+)/.exec(process.env.DBUS_SESSION_BUS_ADDRESS ?? '')?.slice(1) ?? [];
}

export function codexConfig({ command, upstream }: ConfigRequest = {}): VendorConfig {
  const args = command?.args ?? [];
  refuseOtherRoutes(args);
  const profile = takeFlag(args, '--profile', '-p').values.at(-1);
  const config = {
    ...(args.includes('--ignore-user-config') ? {} : readConfig(profile)),
    ...readManagedConfig(command === undefined),
  };
  const provider = chosenProvider(config);
  const isBuiltIn = (config.model_provider ?? 'openai') === 'openai';
  const login = findLogin(config, provider, upstream);
  const keyring = login.stored && usesKeyring(config);
  const program = (): string => command?.program ?? findProgram('codex') ?? 'codex';
  return {
    model: config.model,
    home: [codexHome(), ...(keyring ? keyringSocket() : [])],
    route: {
      upstream: login.upstream,
      editHeaders: isBuiltIn ? withVersion : undefined,
      renewLogin: ({ authorization }, signal) => renewRefused(program(), tokenIn(authorization), signal),
    },
    async renewIfExpiring(signal) {
      if (login.stored) await renewIfExpiring(program(), keyring, signal);
    },
    missingLogin: login.missing,
    async launch(request) {
      const route = await throughGateway(provider, login, request.endpoint);
      return {
        args: execArguments(request, config, route.settings),
        env: {
          ...variablesMatching(LOGIN_VARIABLES),
          ...(keyring && variablesMatching(/^DBUS_SESSION_BUS_ADDRESS$/)),
          ...route.env,
          CODEX_HOME: codexHome(),
        },
        input: request.prompt,
        // Codex keeps a link to its sandbox helper here. At start it deletes those of others, which it takes for dead.
        unshared: [`${codexHome()}/tmp`],
      };
    },
    guard: async ({ endpoint }) => guardedLaunch(args, await throughGateway(provider, login, endpoint)),
  };
}
