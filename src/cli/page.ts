import { once } from 'node:events';
import { parsePort } from '../plan/values.ts';
import type { PageServer } from '../web/server.ts';
import { interruptible } from './interruption.ts';
import { type Flags, toggle, value } from './options.ts';
import { printNote } from './output.ts';

export const pageOptions = {
  port: value('N', "The page's port on this machine (default: a free one)", parsePort),
  'no-open': toggle("Print the page's address, and open no browser"),
};

interface Showing {
  /** The run to open it at. */
  run?: string;
  /** The browser's variables. */
  env: NodeJS.ProcessEnv;
  note: string;
}

/** Prints the page's address and opens it. Returns when the user interrupts. */
export function showPage(server: PageServer, flags: Flags<typeof pageOptions>, showing: Showing): Promise<unknown> {
  const address = showing.run ? `${server.address}#/${showing.run}` : server.address;
  const open = async (): Promise<void> => {
    const hasOpened = await server.open(address, showing.env).catch(() => false);
    if (!hasOpened) printNote('No browser could be opened. Open that address in one yourself.');
  };
  return interruptible((signal) => {
    process.stdout.write(`${address}\n`);
    printNote(showing.note);
    if (!flags['no-open']) void open();
    return once(signal, 'abort');
  });
}
