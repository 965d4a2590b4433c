import type { Vendor } from '../vendor.ts';
import { progress, steps } from './stream.ts';

export const claude: Vendor = {
  title: 'Claude Code',
  program: 'claude',
  npmPackage: '@anthropic-ai/claude-code',
  oldestVersion: '2.1.345',
  wire: 'messages',
  sandboxNeeds: { bwrap: 'bubblewrap', socat: 'socat' },
  readConfig: async (request) => (await import('./vendor-config.ts')).claudeConfig(request),
  progress,
  steps,
};
