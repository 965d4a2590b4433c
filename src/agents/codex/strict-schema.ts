interface Schema {
  [keyword: string]: unknown;
  properties?: Record<string, Schema>;
  items?: Schema;
  anyOf?: Schema[];
}

/** Codex asks for strict output, for which the API takes only closed objects with every field required, and no defaults. */
export function strictSchema(schema: object): object {
  const { $schema: _dialect, default: _default, properties, items, anyOf, ...rest } = schema as Schema;
  return {
    ...rest,
    ...(items && { items: strictSchema(items) }),
    ...(anyOf && { anyOf: anyOf.map(strictSchema) }),
    ...(properties && {
      properties: Object.fromEntries(Object.entries(properties).map(([name, field]) => [name, strictSchema(field)])),
      required: Object.keys(properties),
      additionalProperties: false,
    }),
  };
}
