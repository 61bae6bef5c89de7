// From a grid of numbers to pixels. Both scales can be read without telling red from green.
import { interpolateViridis } from 'd3-scale-chromatic';
import type { ValueGrid } from '../../electron/api/index.ts';

type Rgb = readonly [number, number, number];

export interface ColourScale {
  min: number;
  max: number;
  colours: readonly Rgb[];
}

/** Odd, so that a difference of zero has a colour of its own. */
const STEPS = 255;
/** In neither scale. The same as --non-finite. */
export const NON_FINITE_COLOUR: Rgb = [255, 64, 214];

function hexToRgb(hex: string): Rgb {
  const value = Number.parseInt(hex.slice(1), 16);
  return [value >> 16, (value >> 8) & 255, value & 255];
}

function ramp(colourAt: (share: number) => Rgb): Rgb[] {
  return Array.from({ length: STEPS }, (_, step) => colourAt(step / (STEPS - 1)));
}

function diverging(low: string, middle: string, high: string): Rgb[] {
  const from = hexToRgb(middle);
  return ramp((share) => {
    const to = hexToRgb(share < 0.5 ? low : high);
    const mix = (channel: 0 | 1 | 2): number =>
      Math.round(from[channel] + (to[channel] - from[channel]) * Math.abs(2 * share - 1));
    return [mix(0), mix(1), mix(2)];
  });
}

const SEQUENTIAL = ramp((share) => hexToRgb(interpolateViridis(share)));
const DIVERGING = {
  light: diverging('#1350b5', '#f4f5f7', '#c25400'),
  dark: diverging('#66b2ff', '#101217', '#ffab33'),
};

/** One scale for both sides, so that equal colours mean equal values. */
export function valueScale({ before, after }: ValueGrid): ColourScale {
  const bounds = [before?.min, before?.max, after?.min, after?.max].filter((bound) => typeof bound === 'number');
  return bounds.length > 0
    ? { min: Math.min(...bounds), max: Math.max(...bounds), colours: SEQUENTIAL }
    : { min: Number.NaN, max: Number.NaN, colours: SEQUENTIAL };
}

export function differenceScale(differences: Float64Array, dark: boolean): ColourScale {
  const max = differences.reduce((most, value) => (Number.isFinite(value) ? Math.max(most, Math.abs(value)) : most), 0);
  return { min: -max, max, colours: DIVERGING[dark ? 'dark' : 'light'] };
}

export function colourOf(value: number, { min, max, colours }: ColourScale): Rgb {
  if (!Number.isFinite(value)) return NON_FINITE_COLOUR;
  // Halved, because the range of doubles near their limits would overflow.
  const share = max > min ? (value / 2 - min / 2) / (max / 2 - min / 2) : 0.5;
  return colours[Math.round(Math.max(0, Math.min(1, share)) * (STEPS - 1))] ?? NON_FINITE_COLOUR;
}

export function paint(cells: Float64Array, scale: ColourScale, pixels: Uint8ClampedArray): void {
  cells.forEach((value, cell) => {
    const [red, green, blue] = colourOf(value, scale);
    pixels[4 * cell] = red;
    pixels[4 * cell + 1] = green;
    pixels[4 * cell + 2] = blue;
    pixels[4 * cell + 3] = 255;
  });
}

export function scaleToCssGradient({ colours }: ColourScale): string {
  const stops = colours.filter((_, step) => step % 16 === 15 || step === 0).map((rgb) => `rgb(${rgb.join(' ')})`);
  return `linear-gradient(to right, ${stops.join(', ')})`;
}
