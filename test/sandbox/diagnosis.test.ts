import { expect, test } from 'vitest';
import { explainNoNesting, explainNoSandbox } from '../../src/sandbox/diagnosis.ts';

test.for([
  [
    'Ubuntu 24.04',
    { '/proc/sys/kernel/apparmor_restrict_unprivileged_userns': '1' },
    {},
    'sysctl -w kernel.apparmor_restrict_unprivileged_userns=0',
  ],
  [
    'user namespaces are turned off',
    { '/proc/sys/user/max_user_namespaces': '0' },
    {},
    'user.max_user_namespaces=15000',
  ],
  ['Docker', { '/.dockerenv': '' }, {}, 'seccomp=unconfined'],
  ["another agent's sandbox", { '/.dockerenv': '' }, { CODEX_SANDBOX_NETWORK_DISABLED: '1' }, 'your own terminal'],
  ["another agent's sandbox", { '/proc/1/comm': 'bwrap' }, {}, 'your own terminal'],
  ['bubblewrap did not start', {}, {}, 'user namespaces'],
])('it names %s and the remedy', ([cause, files, env, remedy]) => {
  const message = explainNoSandbox('bwrap: not permitted\n', { platform: 'linux', env, read: (path) => files[path] });
  for (const part of [cause, '(bwrap: not permitted)', remedy, '--no-sandbox']) expect(message).toContain(part);
});

test("where Ubuntu's profile forbids a second sandbox, it names a profile and not the setting", () => {
  const read = (path) => (/apparmor/.test(path) ? '1' : undefined);
  const message = explainNoNesting('bwrap: not permitted\n', { platform: 'linux', env: {}, read });
  expect(message).toMatch(/Ubuntu 25\.04.*apparmor\.d\/disable.*flags=\(unconfined\)/);
  expect(message).not.toContain('sysctl');
});
