import { type EnumType, isFloatKind, SCALARS } from '../data-type.ts';
import { integerRange } from '../integers.ts';
import type { IntegerKind } from '../model.ts';
import { parseAttributes } from './attributes.ts';
import { type CType, plainType } from './c-type.ts';
import type { Context } from './context.ts';
import { parseTypeId } from './declarators.ts';
import { smallestInteger } from './expression.ts';
import { parseConstant, parseName } from './names.ts';
import type { Attributes } from './record-layout.ts';
import { Scope } from './scope.ts';
import { typeNamed } from './specifiers.ts';
import { declareTag, defineTag } from './tags.ts';
import { DeclarationError } from './tokens.ts';

type Enumerators = EnumType['enumerators'];

function parseUnderlying(context: Context): IntegerKind {
  const at = context.stream.peek();
  const { type } = parseTypeId(context, true).layout(at);
  if (type.kind === 'scalar' && !isFloatKind(type.scalar)) return type.scalar;
  throw new DeclarationError(at, `An enum cannot be based on ${type.name}. Give an integer type.`);
}

function parseEnumerators(context: Context, homes: readonly Scope[]): Enumerators {
  const { stream } = context;
  const enumerators: { name: string; value: bigint }[] = [];
  stream.expect('{');
  for (let value = 0n; !stream.accept('}'); value++) {
    const word = stream.expectWord('the name of an enumerator');
    parseAttributes(context, {});
    if (stream.accept('=')) {
      const constant = parseConstant(context);
      if (typeof constant === 'number') throw new DeclarationError(word, `${word.text} must be whole. Correct it.`);
      value = constant.value;
    }
    enumerators.push({ name: word.text, value });
    for (const home of homes) home.names.set(word.text, { kind: 'value', constant: smallestInteger(value) });
    if (!stream.sees('}')) stream.expect(',');
  }
  return enumerators;
}

/** GCC's choice: unsigned unless a value is negative, and narrower than int only when packed. */
function smallestKind(enumerators: Enumerators, isPacked: boolean | undefined): IntegerKind {
  const sign = enumerators.some(({ value }) => value < 0n) ? 'int' : 'uint';
  const kinds = (isPacked ? ([8, 16, 32] as const) : ([32] as const)).map((bits) => `${sign}${bits}` as const);
  const holdsAll = (kind: IntegerKind): boolean => {
    const { min, max } = integerRange(kind);
    return enumerators.every(({ value }) => value >= min && value <= max);
  };
  return kinds.find(holdsAll) ?? `${sign}64`;
}

export function parseEnum(context: Context): CType {
  const { stream, scope } = context;
  const attributes: Attributes = {};
  stream.expect('enum');
  const isScoped = stream.accept('class', 'struct');
  parseAttributes(context, attributes);
  const hasName = stream.peek().kind === 'word';
  const [after, second] = [stream.peek(hasName ? 1 : 0), stream.peek(hasName ? 2 : 1)];
  if (!isScoped && after.text !== '{' && !(after.text === ':' && second.kind !== 'number')) {
    const tag = after.text === '::' ? undefined : scope.lookUpTag(stream.peek().text);
    const name = parseName(context);
    return tag?.type ?? typeNamed(name);
  }
  const word = hasName ? stream.next().text : undefined;
  const name = word === undefined ? 'enum' : scope.prefix + word;
  return defineTag(word === undefined ? undefined : declareTag(scope, word), () => {
    const fixed = stream.accept(':') ? parseUnderlying(context) : isScoped ? 'int32' : undefined;
    const own = new Scope(scope, word);
    const enumerators = stream.sees('{')
      ? parseEnumerators({ ...context, scope: own }, isScoped ? [own] : [own, scope])
      : [];
    parseAttributes(context, attributes);
    const scalar = fixed ?? smallestKind(enumerators, attributes.isPacked);
    if (word !== undefined) context.unit.typeNames.add(name);
    const type = plainType({ kind: 'enum', name, scalar, enumerators, sizeBytes: SCALARS[scalar].sizeBytes });
    return { ...type, members: () => own };
  });
}
