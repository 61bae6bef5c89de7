// The pointer and the wheel on the timeline's canvas.
import {
  type DOMAttributes,
  type MouseEvent,
  type RefObject,
  useEffect,
  useEffectEvent,
  useRef,
  useState,
} from 'react';
import type { TimeRange } from '../../electron/api/index.ts';
import { attempt } from '../state/messages.ts';
import { selectTimeRange } from '../state/range.ts';
import { HEADER_HEIGHT_PX } from './lane-rows.ts';
import { pick } from './pick.ts';
import { type Hit, hitAt, type Scene } from './scene.ts';
import { padded, panned, xToTime, zoomed } from './time-window.ts';

const LEAST_DRAG_PX = 4;
const WHEEL_PX_TO_DOUBLE = 240;

interface Drag {
  x: number;
  y: number;
  scene: Scene;
  selects: boolean;
  moved: boolean;
}

interface Gestures {
  handlers: DOMAttributes<HTMLCanvasElement>;
  hover: { hit: Hit; clientX: number; clientY: number } | null;
  /** The range being dragged out. */
  draft: TimeRange | null;
}

export interface Moves {
  show: (window: TimeRange) => void;
  scrollTo: (topPx: number) => void;
}

export function useGestures(canvas: RefObject<HTMLCanvasElement | null>, scene: Scene, moves: Moves): Gestures {
  const drag = useRef<Drag | null>(null);
  const [hover, setHover] = useState<Gestures['hover']>(null);
  const [draft, setDraft] = useState<TimeRange | null>(null);
  const timeAt = (x: number): number => xToTime(Math.max(0, Math.min(x, scene.widthPx)), scene.window, scene.widthPx);
  const hitOf = ({ nativeEvent }: MouseEvent): Hit | null => hitAt(scene, nativeEvent.offsetX, nativeEvent.offsetY);
  const between = (from: number, to: number): TimeRange => ({
    startNs: timeAt(Math.min(from, to)),
    endNs: timeAt(Math.max(from, to)),
  });

  const onWheel = useEffectEvent((event: WheelEvent) => {
    event.preventDefault();
    setHover(null);
    const { deltaX, deltaY, shiftKey, offsetX } = event;
    if (shiftKey || Math.abs(deltaX) > Math.abs(deltaY))
      moves.show(panned(scene.window, (deltaX || deltaY) / scene.widthPx));
    else moves.show(zoomed(scene.window, 2 ** (deltaY / WHEEL_PX_TO_DOUBLE), timeAt(offsetX)));
  });
  useEffect(() => {
    const element = canvas.current;
    const listener = (event: WheelEvent): void => onWheel(event);
    element?.addEventListener('wheel', listener, { passive: false });
    return () => element?.removeEventListener('wheel', listener);
  }, [canvas]);

  function endDrag(): void {
    drag.current = null;
    setDraft(null);
  }

  const handlers: Gestures['handlers'] = {
    onPointerDown({ button, shiftKey, pointerId, currentTarget, nativeEvent: { offsetX: x, offsetY: y } }) {
      if (button !== 0) return;
      currentTarget.setPointerCapture(pointerId);
      drag.current = { x, y, scene, selects: shiftKey || y < HEADER_HEIGHT_PX, moved: false };
    },
    onPointerMove(event) {
      const { offsetX: x, offsetY: y, clientX, clientY } = event.nativeEvent;
      const from = drag.current;
      const hit = from ? null : hitOf(event);
      setHover(hit && { hit, clientX, clientY });
      if (!from) return;
      from.moved ||= Math.hypot(x - from.x, y - from.y) >= LEAST_DRAG_PX;
      if (!from.moved) return;
      if (from.selects) return setDraft(between(from.x, x));
      moves.show(panned(from.scene.window, (from.x - x) / scene.widthPx));
      if (y !== from.y) moves.scrollTo(from.scene.scrollPx + from.y - y);
    },
    onPointerUp(event) {
      const from = drag.current;
      endDrag();
      if (from?.moved && from.selects) selectTimeRange(between(from.x, event.nativeEvent.offsetX));
      const hit = from && !from.moved ? hitOf(event) : null;
      if (hit) attempt(() => pick(hit));
    },
    onDoubleClick(event) {
      const hit = hitOf(event);
      if (hit?.kind === 'item') moves.show(padded(hit.item, 0.25));
    },
    onPointerCancel: endDrag,
    onPointerLeave: () => setHover(null),
  };
  return { handlers, hover, draft };
}
