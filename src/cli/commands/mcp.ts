import { once } from 'node:events';
import { serveTools } from '../../mcp/server.ts';
import { EXIT } from '../../support/errors.ts';
import { interruptible } from '../interruption.ts';
import { layerOf, standingOptions } from '../launch-options.ts';
import { type Flags, homeOption } from '../options.ts';

export const usage = '[flags]';
export const examples = [
  ['claude mcp add --scope user fak -- fak mcp', 'Give Claude Code the tools'],
  ['codex mcp add fak -- fak mcp --max-tokens 500k', 'The same for Codex, with a cap for each run'],
];
export const options = { ...standingOptions, ...homeOption };

export async function run(flags: Flags<typeof options>): Promise<number> {
  const server = serveTools({ settings: layerOf(flags), home: flags.home });
  await interruptible((signal) => Promise.race([once(process.stdin, 'end'), once(signal, 'abort')]));
  await server.close();
  return EXIT.ok;
}
