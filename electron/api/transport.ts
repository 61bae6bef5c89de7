// What passes between a window and its host. It is all plain JSON, so that IPC or a socket can carry it.
import type { AppState } from './app.ts';

export const REQUEST_CHANNEL = 'symscope:request';
export const EVENT_CHANNEL = 'symscope:event';

export type Envelope =
  | { scope: 'app' | 'desktop'; method: string; params: unknown }
  | { scope: 'document'; document: number; method: string; params: unknown };

/** `input`: the user can put it right. `closed`: the document is gone. `internal`: a fault in Symscope. */
export type FailureKind = 'input' | 'closed' | 'internal';

export type Reply = { ok: true; value: unknown } | { ok: false; kind: FailureKind; message: string };

export type HostEvent =
  | { type: 'state'; state: AppState }
  /** The running program has written more. */
  | { type: 'output' }
  /** A native menu item was chosen. */
  | { type: 'command'; command: string }
  /** Something failed that no request was waiting for. */
  | { type: 'error'; message: string };

export interface Transport {
  /** A reply may come as JSON text, which crosses processes many times faster than objects do. */
  request(envelope: Envelope): Promise<Reply | string>;
  /** Returns the function that ends the subscription. */
  subscribe(listener: (event: HostEvent) => void): () => void;
  /** Where a dropped file is on the host; empty when it is not there. */
  pathOfFile(file: File): string;
}
