import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { HostEvent, Reply, Theme } from '../api/index.ts';
import type { FromHost, HostStart, ToHost } from './host-messages.ts';

/** The main thread's handle on the host, which runs in host-worker.ts. */
export class HostThread {
  /** Gives the stored theme, which the window needs before it first paints. */
  readonly started: Promise<Theme>;
  onEvent: (event: HostEvent) => void = () => undefined;
  readonly #worker: Worker;
  readonly #waiting = new Map<number, (reply: string | Reply) => void>();
  readonly #ended: Promise<unknown>;
  #lastId = 0;
  #failure: Reply | undefined;

  constructor(start: HostStart) {
    const worker = new Worker(join(import.meta.dirname, 'host-worker.js'), { workerData: start });
    this.#worker = worker;
    this.started = new Promise((resolve, reject) => {
      worker.on('message', (message: FromHost) => message.type === 'started' && resolve(message.theme));
      worker.once('error', reject);
    });
    this.#ended = new Promise((resolve) => {
      worker.on('message', (message: FromHost) => message.type === 'shutDown' && resolve(undefined));
      worker.once('exit', resolve);
    });
    worker.on('message', (message: FromHost) => {
      if (message.type === 'event') this.onEvent(message.event);
      if (message.type !== 'reply') return;
      this.#waiting.get(message.id)?.(message.json);
      this.#waiting.delete(message.id);
    });
    worker.on('error', (error) => this.#fail(error));
  }

  /** Never rejects. */
  async request(message: unknown): Promise<string | Reply> {
    if (this.#failure) return this.#failure;
    const id = ++this.#lastId;
    this.#post({ type: 'request', id, message });
    return new Promise((resolve) => this.#waiting.set(id, resolve));
  }

  async shutDown(): Promise<void> {
    this.#post({ type: 'shutDown' });
    await this.#ended;
  }

  #post(message: ToHost): void {
    this.#worker.postMessage(message);
  }

  #fail(error: Error): void {
    console.error(error);
    const message = `Symscope failed and must be started again: ${error.message}`;
    this.#failure = { ok: false, kind: 'internal', message };
    for (const resolve of this.#waiting.values()) resolve(this.#failure);
    this.#waiting.clear();
    this.onEvent({ type: 'error', message });
  }
}
