// Whether two floats with different bits count as equal.
import type { Tolerance } from '../../api/index.ts';
import { floatReader } from '../types/floats.ts';
import { type FloatKind, SCALARS } from '../types/index.ts';

export type FloatTest = (a: DataView, b: DataView, at: number) => boolean;

/** How many floats lie between the two. Their bits, less the sign, count up with their magnitude. */
function ulpsApart(a: DataView, b: DataView, at: number, sizeBytes: number): number {
  const top = at + sizeBytes - 1;
  const sign = (a.getUint8(top) ^ b.getUint8(top)) & 0x80 ? 1 : -1;
  let distance = (a.getUint8(top) & 0x7f) + sign * (b.getUint8(top) & 0x7f);
  for (let byte = top - 1; byte >= at; byte--) distance = distance * 256 + (a.getUint8(byte) + sign * b.getUint8(byte));
  return Math.abs(distance);
}

export function hasTolerance({ absolute, relative, ulps }: Tolerance): boolean {
  return absolute !== undefined || relative !== undefined || ulps !== undefined;
}

/** Any NaN equals any other. An infinity equals only itself. Without a tolerance, 0 and -0 differ. */
export function floatTest(kind: FloatKind, tolerance: Tolerance): FloatTest {
  const read = floatReader(kind);
  const { absolute = 0, relative = 0, ulps = 0 } = tolerance;
  const isExact = !hasTolerance(tolerance);
  return (a, b, at) => {
    const x = read(a, at);
    const y = read(b, at);
    if (isExact || !Number.isFinite(x) || !Number.isFinite(y)) return Object.is(x, y);
    const distance = Math.abs(x - y);
    if (distance <= absolute || distance <= relative * Math.max(Math.abs(x), Math.abs(y))) return true;
    return ulps > 0 && ulpsApart(a, b, at, SCALARS[kind].sizeBytes) <= ulps;
  };
}
