// What the recharts charts share: their look, and picking by click or drag.
import { type DOMAttributes, type PointerEvent, useState } from 'react';

export const Y_AXIS_WIDTH_PX = 62;
export const CHART_MARGIN = { top: 12, right: 16, bottom: 2, left: 0 };
export const AXIS = { stroke: 'var(--line-strong)', tick: { fill: 'var(--muted)', fontSize: 11 }, tickLine: false };

const TICK_SPACING_PX = 110;
const LEAST_DRAG_PX = 5;

/** Round whole numbers between the two, as many as fit. */
export function integerTicks(first: number, last: number, widthPx: number): number[] {
  const rough = Math.max(1, ((last - first) * TICK_SPACING_PX) / Math.max(widthPx, TICK_SPACING_PX));
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const start = Math.ceil(first / step) * step;
  return Array.from({ length: Math.floor((last - start) / step) + 1 }, (_, index) => start + index * step);
}

interface PlotActions {
  onClick: (x: number) => void;
  onRange: (from: number, to: number) => void;
}

interface PlotDrag {
  /** For the element that holds the chart. */
  handlers: DOMAttributes<HTMLElement>;
  dragged: [number, number] | null;
}

export function usePlotDrag([min, max]: [number, number], { onClick, onRange }: PlotActions): PlotDrag {
  const [drag, setDrag] = useState<{ startPx: number; from: number; to: number; moved: boolean } | null>(null);

  function pointerToX({ clientX, currentTarget }: PointerEvent): number {
    const { left, width } = currentTarget.getBoundingClientRect();
    const share = (clientX - left - Y_AXIS_WIDTH_PX) / (width - Y_AXIS_WIDTH_PX - CHART_MARGIN.right);
    return min + Math.max(0, Math.min(1, share)) * (max - min);
  }

  return {
    dragged: drag?.moved ? [drag.from, drag.to] : null,
    handlers: {
      onPointerDown(event) {
        if (event.button !== 0) return;
        event.currentTarget.setPointerCapture(event.pointerId);
        setDrag({ startPx: event.clientX, from: pointerToX(event), to: pointerToX(event), moved: false });
      },
      onPointerMove(event) {
        if (drag)
          setDrag({ ...drag, to: pointerToX(event), moved: Math.abs(event.clientX - drag.startPx) >= LEAST_DRAG_PX });
      },
      onPointerUp(event) {
        if (!drag) return;
        const to = pointerToX(event);
        setDrag(null);
        if (Math.abs(event.clientX - drag.startPx) < LEAST_DRAG_PX) onClick(drag.from);
        else onRange(Math.min(drag.from, to), Math.max(drag.from, to));
      },
      onPointerCancel: () => setDrag(null),
    },
  };
}
