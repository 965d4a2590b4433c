import * as z from 'zod';

/**
 * The JSON Schema of a model's structured output, as both vendors take it: with no `$schema` key. Descriptions are for
 * the readers of schemas/, and would cost tokens in every request.
 */
export function replySchemaOf(shape: z.ZodType): object {
  const { $schema: _dialect, ...schema } = z.toJSONSchema(shape, { metadata: z.registry() });
  return schema;
}
