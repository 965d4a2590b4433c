import { expect, test } from 'vitest';
import { jsonSchemas } from '../../src/cli/json-schemas.ts';

test.each(jsonSchemas())('schemas/%s.schema.json is current (`npm run schemas` writes it)', async (name, schema) => {
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot(`../../schemas/${name}.schema.json`);
});
