import { getSystemErrorMap } from 'node:util';
import { errorCode, errorMessage } from './errors.ts';

const REMEDIES: Record<string, string> = {
  ENOSPC: 'free some disk space and try again',
  EDQUOT: 'free some disk space and try again',
  EACCES: 'check its owner and mode',
  EMFILE: 'raise the limit with "ulimit -n"',
};

/** What the operating system refused, in its own words, with the remedy where there is a usual one. */
export function describeSystemError(error: unknown): string {
  const code = errorCode(error) ?? '';
  const [, cause = errorMessage(error)] = [...getSystemErrorMap().values()].find(([name]) => name === code) ?? [];
  return REMEDIES[code] ? `${cause}; ${REMEDIES[code]}` : cause;
}
