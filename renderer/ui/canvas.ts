// What the canvas views share: the theme's colours, and a context that counts in CSS pixels.
import { useMemo } from 'react';
import { useDark } from './use-dark.ts';
import type { Size } from './use-size.ts';

const NAMES = [
  'canvas',
  'chrome',
  'hover',
  'line',
  'line-strong',
  'text',
  'muted',
  'accent',
  'on-accent',
  'changed',
  'error',
  'error-soft',
  'transfer',
  'nvtx',
  'on-fill',
] as const;
const KERNEL_COLOURS = 6;

export type Palette = Record<(typeof NAMES)[number], string> & { kernels: string[] };

const kernelColours = new Map<string, number>();

/** Colours are dealt in turn, so that a few kernels never share one. A kernel keeps its own in every view and run. */
export function kernelColourIndex(name: string): number {
  const index = kernelColours.get(name) ?? kernelColours.size % KERNEL_COLOURS;
  kernelColours.set(name, index);
  return index;
}

export function usePalette(): Palette {
  const dark = useDark();
  return useMemo(() => {
    const probe = document.body.appendChild(document.createElement('i'));
    probe.style.colorScheme = dark ? 'dark' : 'light';
    const resolve = (name: string): string => {
      probe.style.color = `var(--${name})`;
      return getComputedStyle(probe).color;
    };
    const named = Object.fromEntries(NAMES.map((name) => [name, resolve(name)]));
    const kernels = Array.from({ length: KERNEL_COLOURS }, (_, index) => resolve(`kernel-${index}`));
    probe.remove();
    return { ...named, kernels } as Palette;
  }, [dark]);
}

export function contextOf(
  canvas: HTMLCanvasElement | null,
  { widthPx, heightPx }: Size,
): CanvasRenderingContext2D | null {
  if (!canvas || widthPx <= 0 || heightPx <= 0) return null;
  const [width, height] = [Math.round(widthPx * devicePixelRatio), Math.round(heightPx * devicePixelRatio)];
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext('2d');
  context?.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context?.clearRect(0, 0, widthPx, heightPx);
  return context;
}
