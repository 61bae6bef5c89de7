import type { ReactNode } from 'react';
import { kernelColourIndex } from './canvas.ts';

/** The kernel's colour on the timeline. */
export function KernelSwatch({ kernel }: { kernel: string }): ReactNode {
  return <i className="swatch" style={{ background: `var(--kernel-${kernelColourIndex(kernel)})` }} />;
}
