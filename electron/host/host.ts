// What the app is, apart from its window: the open document, the running program and the settings.
import { join, resolve } from 'node:path';
import type {
  AppApi,
  AppRequest,
  AppResponses,
  AppState,
  DocumentApi,
  HostEvent,
  RunSettings,
  Settings,
} from '../api/index.ts';
import { exportValues } from '../core/export/index.ts';
import { gpuProblem } from '../core/platform/cuda.ts';
import { agentProblem } from '../core/platform/injection.ts';
import { assetsFolder } from '../core/platform/paths.ts';
import { TypeChoiceStore } from '../core/types/choice-store.ts';
import { UserError } from '../core/user-error.ts';
import { ClosedError, failureOf } from './gateway.ts';
import { ProgramRun } from './program-run.ts';
import { SettingsStore, withRecent } from './settings-store.ts';
import { ViewedDocument } from './viewed-document.ts';

export interface HostFolders {
  configFolder: string;
  /** Where the captures of programs run from the app go. */
  capturesFolder: string;
}

type Listener = (event: HostEvent) => void;

export class Host implements AppApi {
  readonly #folders: HostFolders;
  readonly #settings: SettingsStore;
  readonly #typeChoices: TypeChoiceStore;
  readonly #recordingProblem = agentProblem() ?? gpuProblem(process.env) ?? null;
  readonly #listeners = new Set<Listener>();
  /** Errors from before any window had asked for the state, and so could have heard them. */
  #unheard: string[] | null = [];
  #viewed: ViewedDocument | null = null;
  #run: ProgramRun | null = null;
  #switching: Promise<unknown> = Promise.resolve();
  #runFinished: Promise<void> = Promise.resolve();

  static async create(folders: HostFolders): Promise<Host> {
    const host = new Host(folders);
    await host.#settings.load();
    return host;
  }

  private constructor(folders: HostFolders) {
    this.#folders = folders;
    this.#settings = new SettingsStore(folders.configFolder, (message) => this.report(message));
    this.#typeChoices = new TypeChoiceStore(folders.configFolder);
  }

  get settings(): Settings {
    return this.#settings.current;
  }

  subscribe(listener: Listener): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Tells the user of a failure that no request is waiting for. */
  report(message: string): void {
    if (this.#unheard) this.#unheard.push(message);
    else this.#emit({ type: 'error', message });
  }

  document(id: number): DocumentApi {
    return this.#requireViewed(id).api;
  }

  async state(): Promise<AppState> {
    const unheard = this.#unheard;
    this.#unheard = null;
    if (unheard?.length) this.report(unheard.join(' '));
    return this.#state();
  }

  open({ path }: AppRequest<'open'>): Promise<null> {
    return this.#switch(async () => {
      const fullPath = resolve(path);
      await this.#show(await this.#openViewed(fullPath), null);
      await this.#store(({ recentFiles }) => ({ recentFiles: withRecent(recentFiles, fullPath) }));
    });
  }

  openExample(): Promise<null> {
    return this.#switch(async () =>
      this.#show(await this.#openViewed(join(assetsFolder(), 'example/example.symcap')), null),
    );
  }

  close(): Promise<null> {
    return this.#switch(() => this.#show(null, null));
  }

  run(settings: RunSettings): Promise<null> {
    return this.#switch(async () => {
      const run = await ProgramRun.start(settings, this.#folders.capturesFolder, () => this.#emit({ type: 'output' }));
      const viewed = await this.#openViewed(run.capturePath, run).catch((error: unknown) => {
        // With nothing on show, the user would have no way to stop it.
        run.stop();
        throw error;
      });
      await this.#show(viewed, run);
      this.#runFinished = this.#finish(run, viewed);
      await this.#store(({ recentRuns }) => ({ recentRuns: withRecent(recentRuns, settings) }));
    });
  }

  async stop(): Promise<null> {
    this.#run?.stop();
    this.#publish();
    return null;
  }

  async output(): Promise<AppResponses['output']> {
    return this.#run?.output.read() ?? { text: '', truncated: false };
  }

  setTheme({ theme }: AppRequest<'setTheme'>): Promise<null> {
    return this.#store(() => ({ theme }));
  }

  setLayouts({ layouts }: AppRequest<'setLayouts'>): Promise<null> {
    return this.#store((settings) => ({ layouts: { ...settings.layouts, ...layouts } }));
  }

  clearRecent(): Promise<null> {
    return this.#store(() => ({ recentFiles: [], recentRuns: [] }));
  }

  async exportValue({
    document,
    subject,
    at,
    side,
    format,
    outputPath,
    overwrite,
  }: AppRequest<'exportValue'>): Promise<AppResponses['exportValue']> {
    const item = await this.#requireViewed(document).document.exportItem({ subject, at, side });
    const { sizeBytes, notes } = await exportValues({ format, outputPath, overwrite, items: [item] });
    const caveat = item.certainty.level === 'overlapped' ? [`The value is overlapped. ${item.certainty.reason}`] : [];
    return { sizeBytes, notes: [...caveat, ...notes] };
  }

  /** Closes the capture properly. A program that is still running carries on. */
  async shutDown(): Promise<void> {
    await this.#switching;
    this.#run?.letGo();
    await this.#runFinished;
    await this.#viewed?.close();
  }

  /** Changes of document happen one at a time, and never under a running program. */
  #switch(change: () => Promise<void>): Promise<null> {
    const done = this.#switching.then(async () => {
      if (this.#run && this.#run.state.status !== 'ended')
        throw new UserError('A program is being recorded. Stop it first.');
      await change();
      return null;
    });
    this.#switching = done.catch(() => undefined);
    return done;
  }

  async #finish(run: ProgramRun, viewed: ViewedDocument): Promise<void> {
    await run.ended;
    await viewed.refresh();
    this.#publish();
    if (run.saved) await this.#store(({ recentFiles }) => ({ recentFiles: withRecent(recentFiles, run.capturePath) }));
  }

  #openViewed(path: string, run?: ProgramRun): Promise<ViewedDocument> {
    return ViewedDocument.open(path, {
      typeChoices: this.#typeChoices,
      isBeingWritten: run && (() => run.state.status !== 'ended'),
      onChange: () => this.#publish(),
      onError: (error) => this.report(failureOf(error).message),
    });
  }

  async #show(viewed: ViewedDocument | null, run: ProgramRun | null): Promise<void> {
    const previous = this.#viewed;
    this.#viewed = viewed;
    this.#run = run;
    this.#publish();
    await previous?.close();
  }

  #requireViewed(id: number): ViewedDocument {
    if (this.#viewed?.id !== id) throw new ClosedError();
    return this.#viewed;
  }

  async #store(change: (settings: Settings) => Partial<Settings>): Promise<null> {
    await this.#settings.update(change);
    this.#publish();
    return null;
  }

  #state(): AppState {
    return {
      document: this.#viewed?.state ?? null,
      run: this.#run?.state ?? null,
      settings: this.settings,
      recordingProblem: this.#recordingProblem,
    };
  }

  #publish(): void {
    this.#emit({ type: 'state', state: this.#state() });
  }

  #emit(event: HostEvent): void {
    for (const listener of this.#listeners) listener(event);
  }
}
