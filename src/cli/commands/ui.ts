import { EXIT } from '../../support/errors.ts';
import { servePage } from '../../web/server.ts';
import { layerOf, serverOptions } from '../launch-options.ts';
import { type Flags, homeOption } from '../options.ts';
import { pageOptions, showPage } from '../page.ts';

export const usage = '[--port N] [--no-open] [flags]';
export const details = `
The page listens on 127.0.0.1, at an address that holds a secret. Whoever has the address can start runs and land
them as you. Runs go on when you close it.

The flags for the work, agents, limits and the environment hold for every run that the page starts. Its form can add
checks and lower --max-tokens. With --backend, --model, --upstream or --agent-command, it cannot choose another
agent. When a run stops at its cap, the page offers to raise it.`;
export const examples = [
  ['fak ui', "Open this repository's runs in the browser"],
  ['fak ui --no-open --port 4600', 'Only print the address. From another machine: ssh -L 4600:127.0.0.1:4600 HOST'],
  ['fak ui --check "npm test" --max-tokens 500k', 'Give these to every run that the page starts'],
];
export const options = { ...pageOptions, ...serverOptions, ...homeOption };

export async function run(flags: Flags<typeof options>): Promise<number> {
  const server = await servePage({ settings: layerOf(flags), home: flags.home, canStart: true }, flags.port);
  const note = 'Whoever has this address can start runs and land them. Ctrl-C closes the page, and the runs go on.';
  await showPage(server, flags, { env: process.env, note });
  server.close();
  return EXIT.ok;
}
