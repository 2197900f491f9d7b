import * as z from "zod";

/** Compiling a schema costs about as much as parsing this many values without. */
const WORTH_COMPILING = 300;

export type Parser<Output> = Pick<z.ZodType<Output>, "parse" | "safeParse">;

/** For a schema that every record of a long log passes through. It is compiled once the log proves long. */
export function compiledOnUse<Output>(schema: z.ZodType<Output>): Parser<Output> {
  let [current, uses] = [schema, 0];
  const use = (): z.ZodType<Output> => {
    if (++uses === WORTH_COMPILING) current = z.compile(schema);
    return current;
  };
  return { parse: (value) => use().parse(value), safeParse: (value) => use().safeParse(value) };
}
