import { delimiter, join } from 'node:path';
import type { Runner } from './runner.ts';

/** RSpec, minitest and test-unit. */
export const ruby: Runner = {
  variables({ probes, env }): Record<string, string> {
    const directory = join(probes, 'ruby');
    const requiring = (file: string): string => `${env.RUBYOPT ?? ''} -r${file}`.trim();
    if (!/\s/.test(directory)) return { RUBYOPT: requiring(join(directory, 'fak_probe.rb')) };
    // RUBYOPT has no way to quote a space.
    return { RUBYOPT: requiring('fak_probe'), RUBYLIB: [directory, env.RUBYLIB].filter(Boolean).join(delimiter) };
  },
};
