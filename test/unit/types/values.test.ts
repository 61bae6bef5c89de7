import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { decodeValue, encodeValue, formatValue, select } from '../../../electron/core/types/index.ts';
import { bytesOf, hex, typeOf } from './helpers.ts';

const HEADER = 'enum Mode { OFF, ON = 8 }; struct Flags { unsigned a : 3; int b : 7; unsigned c : 6; };';

test.each<[string, string, unknown, string]>([
  ['float', 'cdcccc3d', 0.1, '0.1'],
  ['float', '00000080', '-0', '-0'],
  ['float', '0000c07f', 'NaN', 'NaN'],
  ['float', '000080ff', '-Infinity', '-Infinity'],
  ['float', '01000000', 1e-45, '1e-45'],
  ['float', 'ffff7f7f', 3.4028235e38, '3.4028235e+38'],
  ['double', '9a9999999999b93f', 0.1, '0.1'],
  ['half', '662e', 0.1, '0.1'],
  ['half', 'ff7b', 65504, '65504'],
  ['bfloat16', '4940', 3.14, '3.14'],
  ['__nv_fp8_e4m3', 'fe', -448, '-448'],
  ['__nv_fp8_e4m3', '7f', 'NaN', 'NaN'],
  ['__nv_fp8_e5m2', '7c', 'Infinity', 'Infinity'],
  ['uint64_t', 'ffffffffffff1f00', 9007199254740991, '9007199254740991'],
  ['uint64_t', '0100000000002000', '9007199254740993', '9007199254740993'],
  ['int64_t', '0000000000000080', '-9223372036854775808', '-9223372036854775808'],
  ['unsigned __int128', 'ff'.repeat(16), String(2n ** 128n - 1n), String(2n ** 128n - 1n)],
  ['bool', '01', true, 'true'],
  ['char', '41', 65, "65 'A'"],
  ['Mode', '08000000', 8, 'ON (8)'],
  ['Mode', '03000000', 3, '3'],
  ['float*', '00010000ff7f0000', '0x7fff00000100', '0x7fff00000100'],
  ['cuComplex', '0000c03f00000080', { re: 1.5, im: '-0' }, '1.5-0i'],
  ['long double', `0102${'00'.repeat(14)}`, { hex: `0102${'00'.repeat(14)}` }, `<01 02${' 00'.repeat(14)}>`],
])('%s %s survives JSON, tables and editing', (name, digits, json, text) => {
  const type = typeOf(name, HEADER);
  expect(JSON.parse(JSON.stringify(decodeValue(type, hex(digits))))).toEqual(json);
  expect(formatValue(type, hex(digits))).toBe(text);
  const edited = new Uint8Array(type.sizeBytes);
  encodeValue(type, text, edited);
  expect(edited).toEqual(hex(digits));
});

test.each([
  ['bool', '02', '2'],
  ['char[4]', '68690000', '"hi"'],
  ['char[4]', '68006900', "[104 'h', 0, 105 'i', 0]"],
  ['Flags', 'f5070000', '{a: 5, b: -2, c: 1}'],
])('%s %s is shown as %s', (name, digits, text) => {
  expect(formatValue(typeOf(name, HEADER), hex(digits))).toBe(text);
});

test('a long array is cut short without being read', () => {
  expect(formatValue(typeOf('int[100000000]'), new Uint8Array(1024))).toMatch(/^\[0, 0, .{100,120}…\]$/);
});

test('a field may be called __proto__', () => {
  expect(JSON.stringify(decodeValue(typeOf('struct { char __proto__; }'), hex('01')))).toBe('{"__proto__":1}');
});

describe('text round-trips', () => {
  const roundTrip = (type: ReturnType<typeof typeOf>, bytes: Uint8Array) => {
    const text = formatValue(type, bytes);
    const again = new Uint8Array(bytes.length);
    encodeValue(type, text, again);
    return text === 'NaN' || Buffer.compare(again, bytes) === 0;
  };

  test.each(['half', 'bfloat16', 'fp8_e4m3', 'fp8_e5m2'])('for every %s', (name) => {
    const type = typeOf(name);
    const codes = Array.from({ length: 256 ** type.sizeBytes }, (_, code) => code);
    expect(codes.filter((code) => !roundTrip(type, bytesOf(Uint16Array.of(code)).subarray(0, type.sizeBytes)))).toEqual(
      [],
    );
  });

  test.each(['float', 'double', 'long', '__int128'])('for any %s', (name) => {
    const type = typeOf(name);
    const bytes = fc.uint8Array({ minLength: type.sizeBytes, maxLength: type.sizeBytes });
    fc.assert(
      fc.property(bytes, (each) => roundTrip(type, each)),
      { seed: 1, numRuns: 3000 },
    );
  });
});

describe('editing', () => {
  test('a bit field leaves its neighbours alone', () => {
    const { element, offsetBytes, bits } = select(typeOf('Flags', HEADER), 'b');
    const bytes = hex('ffffffff');
    encodeValue(element, '0', bytes, offsetBytes, bits);
    expect(bytes).toEqual(hex('07fcffff'));
    expect(() => encodeValue(element, '64', bytes, offsetBytes, bits)).toThrow('from -64 to 63');
  });

  test.each([
    ['half', '2049', '0068'],
    ['half', '2051', '0268'],
    ['float', ' 1.5f ', '0000c03f'],
    ['short', '-0x10', 'f0ff'],
    ['Mode', 'Mode::ON', '08000000'],
    ['cuComplex', '2i', '0000000000000040'],
  ])('%s takes %j', (name, text, digits) => {
    const bytes = new Uint8Array(digits.length / 2);
    encodeValue(typeOf(name, HEADER), text, bytes);
    expect(bytes).toEqual(hex(digits));
  });

  test.each([
    ['uint8_t', '256', /0 to 255/],
    ['unsigned', '-1', /0 to 4294967295/],
    ['int', '1.5', /whole number/],
    ['int', '', /whole number/],
    ['float', '1,5', /not a float/],
    ['float', '1e39', /too large/],
    ['float', '1e-60', /would become 0/],
    ['half', '65520', /too large/],
    ['fp8_e4m3', 'inf', /too large/],
    ['Mode', 'FAST', /OFF, ON/],
    ['cuComplex', '1+1e99i', /too large/],
    ['int[2]', '1', /several values/],
  ])('%s refuses %j and changes nothing', (name, text, message) => {
    const bytes = new Uint8Array(8).fill(7);
    expect(() => encodeValue(typeOf(name, HEADER), text, bytes)).toThrow(message);
    expect(bytes).toEqual(new Uint8Array(8).fill(7));
  });
});
