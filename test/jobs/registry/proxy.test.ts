import { expect, onTestFinished } from 'vitest';
import { withRealAddresses } from '../../../src/jobs/registry/addresses.ts';
import { RegistryProxy } from '../../../src/jobs/registry/proxy.ts';
import { PASSWORD, startRegistry } from '../../support/registry.ts';
import { test } from '../../support/world.ts';

test("it forwards a package's downloads with the login, and nothing else", async ({ world }) => {
  const [own, scoped, files] = await Promise.all([
    startRegistry(world, { login: true }),
    startRegistry(world),
    startRegistry(world, { login: true }),
  ]);
  own.npm('adder').python('adder').pages.set('/npm/-/whoami', '{}');
  own.pages.set('/simple/elsewhere/', `<a href="${files.url}/wheel.whl">`);
  scoped.pages.set('/npm/@acme%2fadder', '{"name": "@acme/adder"}');
  files.pages.set('/wheel.whl', 'a wheel');
  const login = `Bearer ${PASSWORD}`;
  const proxy = await RegistryProxy.start([
    { protocol: 'npm', url: `${own.url}/npm/`, login },
    { protocol: 'npm', url: `${scoped.url}/npm`, scope: '@acme' },
    { protocol: 'python', url: `${own.url}/simple`, login },
  ]);
  onTestFinished(() => proxy.close());
  const ask = (url, options) => fetch(proxy.addressOf(url), options);
  const statusOf = async (url, options) => (await ask(url, options)).status;

  const { tarball } = (await (await ask(`${own.url}/npm/adder`)).json()).versions['1.0.0'].dist;
  expect(withRealAddresses(tarball)).toBe(`${own.url}/npm/adder/-/adder-1.0.0.tgz`);
  expect((await fetch(tarball)).status).toBe(200);
  expect(await (await ask(`${own.url}/npm/@acme%2fadder`)).json()).toEqual({ name: '@acme/adder' });

  own.requests.length = 0;
  const wheel = `${own.url}/wheels/adder-1.0-py3-none-any.whl`;
  expect(await statusOf(`${own.url}/npm/adder`, { method: 'PUT', body: '{}' })).toBe(405);
  for (const url of [`${own.url}/npm/-/whoami`, `${own.url}/account`, wheel, `${files.url}/wheel.whl`])
    expect(await statusOf(url), url).toBe(404);
  const withoutSecret = proxy.addressOf(`${own.url}/npm/adder`).replace(/registry-\w+/, 'registry-0');
  expect((await fetch(withoutSecret)).status).toBe(404);
  expect([...own.requests, ...files.requests]).toEqual([]);

  // A download is open once a listing has named it. Another server does not get the login.
  await ask(`${own.url}/simple/adder/`);
  expect(await statusOf(wheel)).toBe(200);
  await ask(`${own.url}/simple/elsewhere/`);
  expect(await statusOf(`${files.url}/wheel.whl`)).toBe(401);
});
