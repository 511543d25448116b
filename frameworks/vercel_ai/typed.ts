/** Zod schemas made from an arena's, as a user would have written them. */

import { z } from "zod";

type Schema = z.core.JSONSchema.JSONSchema;

export function zodFor(schema: Schema, root: Schema = schema): z.ZodType {
  const made = shape(schema, root);
  return schema.description ? made.describe(schema.description) : made;
}

function shape(schema: Schema, root: Schema): z.ZodType {
  const inner = (part: unknown) => zodFor(typeof part === "object" ? (part as Schema) : {}, root);
  const { type, default: _, description: __, ...rest } = schema;
  if (schema.$ref) {
    const [, section, title] = schema.$ref.split("/");
    return inner(Object(root[section])[title]);
  }
  if (schema.anyOf) return z.union(schema.anyOf.map(inner));
  if (Array.isArray(type) && !schema.enum) {
    return z.union(type.map((each) => inner({ ...rest, type: each })));
  }
  if (type === "array") {
    const list = z.array(inner(schema.items));
    const long = schema.minItems === undefined ? list : list.min(schema.minItems);
    return schema.maxItems === undefined ? long : long.max(schema.maxItems);
  }
  // Zod's own converter serves for the rest. Its objects keep unknown keys, unlike `z.object`.
  if (type !== "object") return z.fromJSONSchema({ ...rest, type });
  if (!schema.properties) return z.record(z.string(), inner(schema.additionalProperties));
  const members = Object.entries(schema.properties).map(([name, member]) => {
    const [made, fallback] = [inner(member), Object(member).default];
    if (schema.required?.includes(name)) return [name, made];
    return [name, fallback === undefined ? made.optional() : made.default(fallback)];
  });
  const object = schema.additionalProperties === false ? z.strictObject : z.object;
  return object(Object.fromEntries(members));
}
