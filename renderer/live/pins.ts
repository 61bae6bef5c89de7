// Pinned values. They are kept by name for each program, so they outlast a run or an attach.
import { create } from 'zustand';
import type { AppState, MAX_PIN_BYTES, MAX_PINS } from '../../electron/api/index.ts';
import { useApp } from '../state/app.ts';
import { showMessage } from '../state/messages.ts';
import { selectedValue } from './selected-value.ts';

const MOST_PINS: typeof MAX_PINS = 24;
const LARGEST_PIN_BYTES: typeof MAX_PIN_BYTES = 4096;
const NONE: string[] = [];

const usePinsByProgram = create<{ pins: ReadonlyMap<string, string[]> }>(() => ({ pins: new Map() }));

function programOf({ document }: AppState): string {
  return document?.summary.title ?? '';
}

export function usePins(): string[] {
  const program = useApp(programOf);
  return usePinsByProgram(({ pins }) => pins.get(program) ?? NONE);
}

function currentPins(): string[] {
  return usePinsByProgram.getState().pins.get(programOf(useApp.getState())) ?? NONE;
}

function setPins(expressions: string[]): void {
  usePinsByProgram.setState(({ pins }) => ({ pins: new Map(pins).set(programOf(useApp.getState()), expressions) }));
}

export function unpin(expression: string): void {
  setPins(currentPins().filter((it) => it !== expression));
}

export async function togglePin(): Promise<void> {
  const selected = await selectedValue();
  if (!selected) return;
  const { title, sizeBytes } = selected.info;
  if (currentPins().includes(title)) return unpin(title);
  if (sizeBytes > LARGEST_PIN_BYTES) return showMessage('info', `${title} is too large to pin. Select one element.`);
  if (selected.subject.as !== undefined) {
    return showMessage('info', 'A pin is read with its symbol’s type. Give the whole symbol this type first.');
  }
  if (currentPins().length >= MOST_PINS) return showMessage('info', `${MOST_PINS} values are pinned. Unpin one first.`);
  setPins([...currentPins(), title]);
}
