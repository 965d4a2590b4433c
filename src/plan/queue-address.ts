import { usageError } from '../support/errors.ts';

export const PASSWORD_VARIABLE = 'FAK_QUEUE_PASSWORD';
/** In place of an address, takes a run off its queue. */
export const NO_QUEUE = 'none';

/**
 * Returns the address without its password, which is safe to store and to print. The password moves to this process's
 * environment, where a detached supervisor finds it too. No error repeats the text, since it may hold the password.
 */
export function parseQueue(text: string): string {
  if (text === NO_QUEUE) return text;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url?.hostname || !/^rediss?:$/.test(url.protocol) || !/^(\/\d*)?$/.test(url.pathname) || url.search || url.hash)
    throw usageError('the address must look like redis://HOST:6379 or rediss://:PASSWORD@HOST:6379/0');
  try {
    decodeURIComponent(url.username);
    if (url.password) process.env[PASSWORD_VARIABLE] = decodeURIComponent(url.password);
  } catch {
    throw usageError(`write a % in the address as %25, or put the password in ${PASSWORD_VARIABLE}`);
  }
  url.password = '';
  return url.href;
}
