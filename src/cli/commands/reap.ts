import { reapOnHangUp } from '../../process/reaper.ts';
import { EXIT } from '../../support/errors.ts';

export const usage = '';
export const examples = [];
export const options = {};

export async function run(): Promise<number> {
  await reapOnHangUp();
  return EXIT.ok;
}
