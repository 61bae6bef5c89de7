import { mkdir, readFile, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { layoutsSchema, runSettingsSchema, type Settings, themeSchema } from '../api/index.ts';
import { writeFileAtomically } from '../core/export/index.ts';

const VERSION = 1;
const MOST_RECENT = 8;

const storedSchema = z.object({
  version: z.literal(VERSION),
  theme: themeSchema,
  layouts: layoutsSchema,
  recentFiles: z.array(z.string()),
  recentRuns: z.array(runSettingsSchema),
});
const newerSchema = z.object({ version: z.number().gt(VERSION) });

export function withRecent<Item>(items: Item[], item: Item): Item[] {
  const text = JSON.stringify(item);
  return [item, ...items.filter((other) => JSON.stringify(other) !== text)].slice(0, MOST_RECENT);
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The app's settings. Trouble with the file is reported once and never stops the app. */
export class SettingsStore {
  current: Settings = { theme: 'system', layouts: {}, recentFiles: [], recentRuns: [] };
  readonly #folder: string;
  readonly #path: string;
  readonly #report: (message: string) => void;
  #writable = true;
  #pending: Promise<void> = Promise.resolve();

  constructor(folder: string, report: (message: string) => void) {
    this.#folder = folder;
    this.#path = join(folder, 'settings.json');
    this.#report = report;
  }

  load(): Promise<void> {
    return this.#guarded(() => this.#read());
  }

  /** Reads first, so that what another window has stored is kept. */
  update(change: (settings: Settings) => Partial<Settings>): Promise<void> {
    this.#pending = this.#pending.then(async () => {
      await this.load();
      this.current = { ...this.current, ...change(this.current) };
      await this.#guarded(() => this.#write());
    });
    return this.#pending;
  }

  async #guarded(step: () => Promise<void>): Promise<void> {
    try {
      if (this.#writable) await step();
    } catch (error) {
      this.#writable = false;
      this.#report(`Settings will not be saved to ${this.#path}: ${error instanceof Error ? error.message : error}`);
    }
  }

  async #read(): Promise<void> {
    const bytes = await readFile(this.#path).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ENOENT') throw error;
    });
    if (!bytes) return;
    const json = parseJson(new TextDecoder().decode(bytes));
    const newer = newerSchema.safeParse(json).data;
    if (newer) throw new Error(`it has version ${newer.version}, and this Symscope knows ${VERSION}. Update Symscope.`);
    const stored = storedSchema.safeParse(json).data;
    if (stored) {
      const { version: _, ...settings } = stored;
      this.current = settings;
      return;
    }
    await rename(this.#path, `${this.#path}.damaged`);
    this.#report(`The settings could not be read, and start afresh. The old ones are in ${this.#path}.damaged.`);
  }

  async #write(): Promise<void> {
    await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    const text = `${JSON.stringify({ version: VERSION, ...this.current }, null, 2)}\n`;
    await writeFileAtomically(this.#path, [text], { overwrite: true });
  }
}
