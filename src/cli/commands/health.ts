import { healthOf } from '../../status/health.ts';
import { recordedRuns } from '../../status/list.ts';
import { EXIT } from '../../support/errors.ts';
import { type Flags, homeOption, jsonOption } from '../options.ts';
import { printJson } from '../output.ts';
import { openHome } from '../run-reference.ts';

export const usage = '[flags]';
export const examples = [['fak ultracode health', 'How the runs of this repository have gone']];
export const options = { ...homeOption, ...jsonOption };

export async function run(flags: Flags<typeof options>): Promise<number> {
  const { home } = await openHome(flags.home);
  const health = healthOf(recordedRuns(home).filter(({ state }) => state !== 'newer'));
  if (flags.json) printJson(health);
  else process.stdout.write((await import('../../view/runs-text.ts')).healthText(health));
  return EXIT.ok;
}
