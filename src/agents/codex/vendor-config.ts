import { codexHome } from '../../support/agent-logins.ts';
import { takeFlag } from '../arguments.ts';
import { variablesMatching } from '../user-files.ts';
import type { VendorConfig } from '../vendor.ts';
import { chosenProvider, readConfig } from './config.ts';
import { execArguments } from './exec.ts';
import { guardedArguments, refuseOtherRoutes } from './guarded.ts';
import { findLogin, usesKeyring } from './login.ts';
import { throughGateway } from './route.ts';

const LOGIN_VARIABLES = /^(CODEX_(ACCESS_TOKEN|CA_CERTIFICATE|REFRESH_TOKEN_URL_OVERRIDE))$/;

/** The session bus, on which Linux's keyring answers. */
function keyringSocket(): string[] {
  return /^unix:path=([^,;]+)/.exec(process.env.DBUS_SESSION_BUS_ADDRESS ?? '')?.slice(1) ?? [];
}

export function codexConfig(args: string[] = []): VendorConfig {
  refuseOtherRoutes(args);
  const config = args.includes('--ignore-user-config')
    ? {}
    : readConfig(takeFlag(args, '--profile', '-p').values.at(-1));
  const provider = chosenProvider(config);
  const login = findLogin(config, provider);
  const keyring = login.stored && usesKeyring(config);
  return {
    model: config.model,
    home: [codexHome(), ...(keyring ? keyringSocket() : [])],
    upstream: login.upstream,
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
    async guard({ endpoint }) {
      const route = await throughGateway(provider, login, endpoint);
      return { args: guardedArguments(args, route.settings), env: route.env };
    },
  };
}
