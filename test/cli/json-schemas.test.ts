import { expect, test } from 'vitest';
import { jsonSchemas } from '../../src/cli/json-schemas.ts';
import { claimSchema } from '../../src/run/briefs/replies.ts';

/** The fields that have no description. One with a fixed value needs none. */
function undescribed(schema, path = '') {
  if (typeof schema !== 'object' || schema === null) return [];
  const saysSomething = (field) => field.description || 'const' in field || field.anyOf?.some(saysSomething);
  const own = Object.entries(schema.properties ?? {}).filter(([, field]) => !saysSomething(field));
  const inner = Object.entries(schema).flatMap(([key, value]) => undescribed(value, `${path}/${key}`));
  return [...own.map(([name]) => `${path}/${name}`), ...inner];
}

test.each(['task', 'fak', 'config', 'status', 'journal-entry'])('every field of %s is described', (name) => {
  expect(undescribed(new Map(jsonSchemas()).get(name))).toEqual([]);
});

test.each(jsonSchemas())('schemas/%s.schema.json is current (`npm run schemas` writes it)', async (name, schema) => {
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot(`../../schemas/${name}.schema.json`);
});

test('a model is not sent the descriptions of the fields of its reply', () => {
  expect(JSON.stringify(claimSchema())).not.toContain('description');
});
