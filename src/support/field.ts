// Fields of the stored and printed formats, each with its description for the JSON Schemas in schemas/.
// They are registered in place, since `.describe()` copies the schema, and every start builds hundreds of these.
import * as z from 'zod';

export const text = (description: string): z.ZodString => z.string().register(z.globalRegistry, { description });

export const number = (description: string): z.ZodNumber => z.number().register(z.globalRegistry, { description });

export const flag = (description: string): z.ZodBoolean => z.boolean().register(z.globalRegistry, { description });

export const texts = (description: string): z.ZodArray<z.ZodString> =>
  z.array(z.string()).register(z.globalRegistry, { description });

/** One member of a union that is told apart by `type`. */
export function event<Type extends string, Shape extends z.ZodRawShape>(
  type: Type,
  description: string,
  shape: Shape,
): z.ZodObject<{ type: z.ZodLiteral<Type> } & Shape> {
  const schema = z.object({ type: z.literal(type), ...shape });
  z.globalRegistry.add(schema, { description });
  return schema;
}
