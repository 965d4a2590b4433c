import { EXIT } from '../../support/errors.ts';
import { trimCache } from '../../workspace/cache/trim.ts';

export const usage = 'CACHE';
export const examples = [];
export const options = {};
export const maxPositionals = 1;

export async function run(_flags: object, [root]: string[]): Promise<number> {
  if (root) await trimCache(root);
  return EXIT.ok;
}
