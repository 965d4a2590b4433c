import { tokenIn } from '../../gateway/credentials.ts';
import { isVendorUrl } from '../../gateway/upstream.ts';
import { codexHome } from '../../support/agent-logins.ts';
import { findProgram } from '../../support/installation.ts';
import { takeFlag } from '../arguments.ts';
import { withReplySchema } from '../reply.ts';
import { variablesMatching } from '../user-files.ts';
import type { ConfigRequest, VendorConfig } from '../vendor.ts';
import { chosenProvider, isAzure, readConfig, readManagedConfig, readNamedFiles } from './config.ts';
import { execArguments } from './exec.ts';
import { guardedLaunch, refuseOtherRoutes } from './guarded.ts';
import { findLogin, loginNeedsNetwork, usesKeyring } from './login.ts';
import { providerRoute } from './provider-route.ts';
import { renewIfExpiring, renewRefused } from './renewal.ts';
import { throughGateway } from './route.ts';
import { CHATGPT_BACKEND } from './workspace.ts';

const LOGIN_VARIABLES = /^(CODEX_(ACCESS_TOKEN|CA_CERTIFICATE))$/;
const ABSTRACT_BUS = /^unix:abstract=/;

/** The session bus, on which Linux's keyring answers. */
function keyringSocket(): string[] {
  return /^unix:path=([^,;]+)/.exec(process.env.DBUS_SESSION_BUS_ADDRESS ?? '')?.slice(1) ?? [];
}

export function codexConfig({ command, upstream }: ConfigRequest = {}): VendorConfig {
  const args = command?.args ?? [];
  refuseOtherRoutes(args);
  const profile = takeFlag(args, '--profile', '-p').values.at(-1);
  const own = args.includes('--ignore-user-config') ? {} : readConfig(profile);
  const managed = readManagedConfig(command === undefined);
  const config = { ...own, ...managed };
  const provider = chosenProvider(config);
  // Under `fak guard`, Codex reads these files itself.
  const namedFiles = command ? {} : readNamedFiles(config);
  const login = findLogin(config, provider, upstream);
  const keyring = login.stored && usesKeyring(config);
  const isOpenAi = !login.baseUrl || isVendorUrl(login.baseUrl);
  // Other servers, such as Ollama and vLLM, apply a schema to every reply, and the model can then call no tool.
  const takesSchema = isOpenAi || (!upstream && isAzure(provider));
  const program = (): string => command?.program ?? findProgram('codex') ?? 'codex';
  // fak cannot override a managed address, and a keyring's abstract socket belongs to the host's network.
  const needsHostNetwork =
    loginNeedsNetwork() ||
    managed.chatgpt_base_url ||
    (keyring && ABSTRACT_BUS.test(process.env.DBUS_SESSION_BUS_ADDRESS ?? ''));
  return {
    model: config.model,
    takesBareModelName: isOpenAi,
    home: [codexHome(), ...(keyring ? keyringSocket() : [])],
    route: {
      ...providerRoute(config, upstream ? { ...provider, query_params: undefined } : provider, login.baseUrl),
      renewLogin: ({ authorization }, signal) => renewRefused(program(), tokenIn(authorization), signal),
    },
    worksOffline: !needsHostNetwork,
    async renewIfExpiring(signal) {
      if (login.stored) await renewIfExpiring(program(), keyring, signal);
    },
    missingLogin: login.missing,
    async launch(request) {
      const route = await throughGateway(provider, login, request.endpoint, request.messageFlag);
      const sendsSchema = takesSchema && !request.turn.schemaInPrompt;
      // zsh, the shell of macOS, ignores TMPDIR and would write its here-documents to /tmp.
      const zsh = { TMPPREFIX: `${request.commandEnv.TMPDIR}/zsh` };
      const commandEnv = { ...request.commandEnv, ...zsh };
      // With a Business or Enterprise login, Codex does not start until it has fetched its workspace's settings.
      const lookups = request.confinement.ownNetwork && {
        chatgpt_base_url: request.endpoint.relayLookups(config.chatgpt_base_url ?? CHATGPT_BACKEND),
      };
      return {
        args: execArguments(
          { ...request, commandEnv },
          { config, namedFiles, route: { ...route.settings, ...lookups }, sendsSchema },
        ),
        env: {
          ...variablesMatching(LOGIN_VARIABLES),
          ...(keyring && variablesMatching(/^DBUS_SESSION_BUS_ADDRESS$/)),
          ...route.env,
          ...zsh,
          // Node starts Codex with the login in sight, and these options may load the workspace's code.
          NODE_OPTIONS: '',
          CODEX_HOME: codexHome(),
        },
        input: sendsSchema ? request.prompt : withReplySchema(request),
        // Codex keeps a link to its sandbox helper here. At start it deletes those of others, which it takes for dead.
        unshared: [`${codexHome()}/tmp`],
      };
    },
    guard: async ({ endpoint }) => guardedLaunch(args, await throughGateway(provider, login, endpoint)),
  };
}
