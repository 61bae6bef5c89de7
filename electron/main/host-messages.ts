// What passes between Electron's main thread and the host's thread.
import type { HostEvent, Theme } from '../api/index.ts';
import type { HostFolders } from '../host/host.ts';

export interface HostStart extends HostFolders {
  /** Files to open first. */
  paths: string[];
}

export type ToHost = { type: 'request'; id: number; message: unknown } | { type: 'shutDown' };

export type FromHost =
  | { type: 'started'; theme: Theme }
  | { type: 'event'; event: HostEvent }
  /** A `Reply` as JSON, which the main thread passes on unread. */
  | { type: 'reply'; id: number; json: string }
  | { type: 'shutDown' };
