import { expect, onTestFinished, test, vi } from 'vitest';
import { redactor } from '../../src/process/redact.ts';

test('a key that starts with a slash is redacted, and the path of a key’s file is not', () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('AWS_SECRET_ACCESS_KEY', '/K7MDENGbPxRfiCY/EXAMPLE');
  vi.stubEnv('SSH_KEY_FILE', import.meta.filename);
  expect(redactor()(`/K7MDENGbPxRfiCY/EXAMPLE ${import.meta.filename}`)).toBe(`[redacted] ${import.meta.filename}`);
});
