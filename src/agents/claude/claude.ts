import type { Vendor } from '../vendor.ts';
import { progress, steps } from './stream.ts';

export const claude: Vendor = {
  title: 'Claude Code',
  program: 'claude',
  npmPackage: '@anthropic-ai/claude-code',
  wire: 'messages',
  sandboxNeeds: { bwrap: 'bubblewrap', socat: 'socat' },
  account: async (args) => (await import('./account.ts')).claudeAccount(args),
  progress,
  steps,
};
