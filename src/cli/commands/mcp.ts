import { once } from 'node:events';
import { serveTools } from '../../mcp/server.ts';
import { EXIT } from '../../support/errors.ts';
import { interruptible } from '../interruption.ts';
import { layerOf, serverOptions } from '../launch-options.ts';
import { type Flags, homeOption } from '../options.ts';

export const usage = '[flags]';
export const details = `
It serves the tools verify, run, wait, status, diff, message, cancel and land on stdio, for the repository that it
is started in. Each call answers within two minutes, and runs go on when the server ends.

The flags hold for every run that it starts. The agent can add checks and lower the cap, and can loosen nothing.

Codex gives a server few of your variables. If your key is in one, list it in this server's env_vars.`;
export const examples = [
  ['claude mcp add --scope user fak -- fak mcp', 'Give Claude Code the tools'],
  ['codex mcp add fak -- fak mcp --max-tokens 500k', 'The same for Codex, with a cap for each run'],
];
export const options = { ...serverOptions, ...homeOption };

export async function run(flags: Flags<typeof options>): Promise<number> {
  const server = serveTools({ settings: layerOf(flags), home: flags.home });
  await interruptible((signal) => Promise.race([once(process.stdin, 'end'), once(signal, 'abort')]));
  await server.close();
  return EXIT.ok;
}
