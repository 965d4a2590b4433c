import { parse } from 'smol-toml';
import { expect, test } from 'vitest';
import { withoutCredentials } from '../../src/sandbox/credentials.ts';

test('a settings file loses its credentials and variables, and still parses', () => {
  const settings = `[registry]
token = "PRIVATE"
global-credential-providers = [
  "cargo:token",
]
default = "own"
[env]
ANY_NAME = "PRIVATE"

OTHER = "PRIVATE"
[registries.own]
index = "sparse+https://me:PRIVATE@example.invalid/"
secret-key = """
PRIVATE
"""
`;
  expect(parse(withoutCredentials(settings))).toEqual({
    registry: { default: 'own' },
    registries: { own: { index: 'sparse+https://example.invalid/' } },
  });
});
