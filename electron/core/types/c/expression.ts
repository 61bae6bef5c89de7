/** Constant expressions, for `#if`, bounds, widths, alignments and enumerators, with C's integer conversions. */
import { nested, type TokenStream } from './token-stream.ts';
import { DeclarationError, type Token } from './tokens.ts';

export interface IntegerConstant {
  readonly value: bigint;
  readonly bits: number;
  readonly isUnsigned: boolean;
}
/** A plain number is a floating-point constant. */
export type Constant = IntegerConstant | number;

/** Reads whatever needs names or types at the start of an operand. Undefined leaves the stream where it was. */
export type NamedOperand = (stream: TokenStream, readOperand: () => Constant) => Constant | undefined;

export function integer(value: bigint, bits = 32, isUnsigned = false): IntegerConstant {
  return { value: isUnsigned ? BigInt.asUintN(bits, value) : BigInt.asIntN(bits, value), bits, isUnsigned };
}

/** The first of int, long and unsigned long that holds the value. */
export function smallestInteger(value: bigint): IntegerConstant {
  return integer(value, BigInt.asIntN(32, value) === value ? 32 : 64, value >= 2n ** 63n);
}

export function isTrue(constant: Constant): boolean {
  return toNumber(constant) !== 0;
}

export function toNumber(constant: Constant): number {
  return typeof constant === 'number' ? constant : Number(constant.value);
}

function truth(holds: boolean): IntegerConstant {
  return integer(holds ? 1n : 0n);
}

const ESCAPES: Readonly<Record<string, number>> = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 };

function literal(token: Token): Constant {
  const character = /^'(?:([^\\])|\\x([\da-f]+)|\\([0-7]+)|\\(.))'$/i.exec(token.text);
  if (character) {
    const [, plain, hex, octal, escaped = ''] = character;
    const code = hex ? Number(`0x${hex}`) : octal ? Number(`0o${octal}`) : ESCAPES[escaped];
    return integer(BigInt.asIntN(8, BigInt(code ?? (plain ?? escaped).charCodeAt(0))));
  }
  const text = token.kind === 'number' ? token.text.replaceAll("'", '').toLowerCase() : '';
  const [, digits, suffix = ''] = /^(0x[\da-f]+|0b[01]+|0[0-7]*|[1-9]\d*)([ulz]{0,3})$/.exec(text) ?? [];
  if (digits !== undefined) {
    const value = BigInt(digits.replace(/^0(?=\d)/, '0o'));
    if (value >= 2n ** 64n) throw new DeclarationError(token, `${token.text} does not fit 64 bits. Correct it.`);
    const mayBeUnsigned = suffix.includes('u') || digits.startsWith('0');
    const bits = /[lz]/.test(suffix) || value >= (mayBeUnsigned ? 2n ** 32n : 2n ** 31n) ? 64 : 32;
    return integer(value, bits, suffix.includes('u') || value >= 2n ** BigInt(bits - 1));
  }
  if (!/^(\d+\.\d*|\.\d+|\d+(?=e))(e[+-]?\d+)?[fl]?$/.test(text)) {
    throw new DeclarationError(token, `${token.text.slice(0, 40)} is not a number. Correct it.`);
  }
  return text.endsWith('f') ? Math.fround(Number.parseFloat(text)) : Number.parseFloat(text);
}

const LEVELS = ['||', '&&', '|', '^', '&', '== !=', '< > <= >=', '<< >>', '+ -', '* / %'];
const PRECEDENCE = new Map(LEVELS.flatMap((level, rank) => level.split(' ').map((name) => [name, rank] as const)));

function compare(operator: string, a: bigint | number, b: bigint | number): boolean | undefined {
  return { '==': a === b, '!=': a !== b, '<': a < b, '>': a > b, '<=': a <= b, '>=': a >= b }[operator];
}

/** Undefined where C gives no result, as for a division by zero. */
function apply(operator: string, left: Constant, right: Constant): Constant | undefined {
  if (typeof left === 'number' || typeof right === 'number') {
    const [a, b] = [toNumber(left), toNumber(right)];
    const holds = compare(operator, a, b);
    return holds === undefined ? { '+': a + b, '-': a - b, '*': a * b, '/': a / b }[operator] : truth(holds);
  }
  if (operator === '<<' || operator === '>>') {
    if (right.value < 0n || right.value >= BigInt(left.bits)) return undefined;
    return integer(
      operator === '<<' ? left.value << right.value : left.value >> right.value,
      left.bits,
      left.isUnsigned,
    );
  }
  const bits = Math.max(left.bits, right.bits);
  const isUnsigned = [left, right].some((side) => side.isUnsigned && side.bits === bits);
  const [a, b] = [integer(left.value, bits, isUnsigned).value, integer(right.value, bits, isUnsigned).value];
  const holds = compare(operator, a, b);
  if (holds !== undefined) return truth(holds);
  const divisions: Record<string, bigint> = b === 0n ? {} : { '/': a / b, '%': a % b };
  const value =
    { '+': a + b, '-': a - b, '*': a * b, '&': a & b, '|': a | b, '^': a ^ b }[operator] ?? divisions[operator];
  return value === undefined ? undefined : integer(value, bits, isUnsigned);
}

export interface ExpressionRules {
  readonly namedOperand: NamedOperand;
  /** A `>` outside parentheses ends the expression. */
  readonly isTemplateArgument?: boolean;
  /** `#if` computes in 64 bits throughout. */
  readonly isCondition?: boolean;
}

class Evaluator {
  readonly #stream: TokenStream;
  readonly #rules: ExpressionRules;
  #parentheses = 0;
  /** Above zero in an operand that `&&`, `||` or `?:` leaves out, where a division by zero is allowed. */
  #unused = 0;

  constructor(stream: TokenStream, rules: ExpressionRules) {
    this.#stream = stream;
    this.#rules = rules;
  }

  conditional(): Constant {
    const condition = this.#binary(0);
    if (!this.#stream.accept('?')) return condition;
    const whenTrue = this.#operandIf(isTrue(condition), () => this.conditional());
    this.#stream.expect(':');
    const whenFalse = this.#operandIf(!isTrue(condition), () => this.conditional());
    return isTrue(condition) ? whenTrue : whenFalse;
  }

  #operandIf(isUsed: boolean, read: () => Constant): Constant {
    this.#unused += isUsed ? 0 : 1;
    const value = nested(this.#stream.peek(), read);
    this.#unused -= isUsed ? 0 : 1;
    return value;
  }

  #binary(lowestRank: number): Constant {
    const stream = this.#stream;
    let left = this.#unary();
    for (;;) {
      const token = stream.peek();
      if (token.text === '>' && this.#rules.isTemplateArgument && this.#parentheses === 0) return left;
      const operator = token.text === '>' && stream.peek(1).text === '>' ? '>>' : token.text;
      const rank = PRECEDENCE.get(operator);
      if (rank === undefined || rank < lowestRank) return left;
      stream.position += operator === '>>' ? 2 : 1;
      if (operator === '&&' || operator === '||') {
        const isSettled = isTrue(left) === (operator === '||');
        const right = this.#operandIf(!isSettled, () => this.#binary(rank + 1));
        left = truth(isTrue(isSettled ? left : right));
      } else {
        const result = apply(operator, left, this.#binary(rank + 1));
        if (result === undefined && this.#unused === 0) {
          throw new DeclarationError(token, `'${operator}' has no result for these operands. Check their values.`);
        }
        left = result ?? truth(false);
      }
    }
  }

  #unary(): Constant {
    const stream = this.#stream;
    return nested(stream.peek(), () => {
      if (stream.accept('+')) return this.#unary();
      if (stream.accept('!')) return truth(!isTrue(this.#unary()));
      if (stream.sees('-', '~')) {
        const operator = stream.next();
        const operand = this.#unary();
        const result = operator.text === '-' ? apply('-', truth(false), operand) : apply('^', integer(-1n), operand);
        if (result === undefined) throw new DeclarationError(operator, "'~' needs an integer. Correct it.");
        return result;
      }
      if (stream.sees('true', 'false')) return truth(stream.next().text === 'true');
      return this.#rules.namedOperand(stream, () => this.#unary()) ?? this.#primary();
    });
  }

  #primary(): Constant {
    const stream = this.#stream;
    if (stream.sees('(', '{')) {
      const closer = stream.next().text === '(' ? ')' : '}';
      this.#parentheses++;
      const value = this.conditional();
      this.#parentheses--;
      stream.expect(closer);
      return value;
    }
    if (stream.peek().kind !== 'number' && stream.peek().kind !== 'quoted') throw stream.unexpected('a constant');
    const value = literal(stream.next());
    if (!this.#rules.isCondition || typeof value === 'number' || value.bits === 64) return value;
    return integer(value.value, 64, /u/i.test(stream.peek(-1).text) && value.isUnsigned);
  }
}

export function evaluate(stream: TokenStream, rules: ExpressionRules): Constant {
  return new Evaluator(stream, rules).conditional();
}
