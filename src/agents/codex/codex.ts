import { codexPackageFile } from '../../support/codex-package.ts';
import type { Vendor } from '../vendor.ts';
import { progress, steps } from './stream.ts';

export const codex: Vendor = {
  title: 'Codex',
  program: 'codex',
  npmPackage: '@openai/codex',
  oldestVersion: '0.150.0',
  wire: 'responses',
  sandboxNeeds: {},
  nativeProgram: (program) => codexPackageFile(program, 'bin/codex'),
  readConfig: async (request) => (await import('./vendor-config.ts')).codexConfig(request),
  progress,
  steps,
};
