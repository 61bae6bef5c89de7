/** The part of a declaration around one name: `*name`, `name[2][3]`, `(*name)(int)`. */
import { parseAttributes } from './attributes.ts';
import { arrayOf, type CType, functionType, pointerTo } from './c-type.ts';
import type { Context } from './context.ts';
import { isSpecifierKeyword, QUALIFIERS } from './keywords.ts';
import { parseCount } from './names.ts';
import type { Attributes } from './record-layout.ts';
import { parseSpecifiers } from './specifiers.ts';
import { nested } from './token-stream.ts';
import type { Token } from './tokens.ts';

export interface Declarator {
  readonly name: Token | undefined;
  readonly type: CType;
}

function parseSuffixes(context: Context, base: CType, attributes: Attributes): CType {
  const { stream } = context;
  parseAttributes(context, attributes);
  const at = stream.peek();
  if (stream.sees('(')) {
    stream.skip();
    while (stream.accept('const', 'noexcept'));
    return functionType();
  }
  if (!stream.accept('[')) return base;
  const length = stream.sees(']') ? undefined : parseCount(context, 'An array bound');
  stream.expect(']');
  return arrayOf(
    nested(at, () => parseSuffixes(context, base, attributes)),
    length,
    at,
  );
}

export function parseDeclarator(context: Context, base: CType, attributes: Attributes): Declarator {
  const { stream } = context;
  const at = stream.peek();
  return nested(at, () => {
    if (stream.accept('*', '&', '&&')) {
      while (stream.accept(...QUALIFIERS) || parseAttributes(context, attributes));
      return parseDeclarator(context, pointerTo(base, at), attributes);
    }
    if (at.text === '(' && ['*', '&'].includes(stream.peek(1).text)) {
      // What follows the parentheses applies first.
      const inside = stream.fork(stream.position + 1);
      stream.skip();
      const declarator = parseDeclarator(
        { ...context, stream: inside },
        parseSuffixes(context, base, attributes),
        attributes,
      );
      inside.expect(')');
      return declarator;
    }
    let name = at.kind === 'word' && !isSpecifierKeyword(at.text) ? stream.next() : undefined;
    while (name && stream.accept('::')) name = { ...name, text: `${name.text}::${stream.expectWord('a name').text}` };
    return { name, type: parseSuffixes(context, base, attributes) };
  });
}

/** A type without a name, as in `sizeof(float[3])`. In a cast such as `int(3)` it ends before the parenthesis. */
export function parseTypeId(context: Context, isCast = false): CType {
  const { type } = nested(context.stream.peek(), () => parseSpecifiers(context));
  if (isCast) return type;
  const declarator = parseDeclarator(context, type, {});
  if (!declarator.name) return declarator.type;
  context.stream.position = context.stream.tokens.indexOf(declarator.name);
  throw context.stream.unexpected('the end of the type');
}
