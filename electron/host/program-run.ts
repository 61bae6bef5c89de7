import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { RunSettings, RunState } from '../api/index.ts';
import { type Recording, startRecording } from '../core/record/recording.ts';
import { failureOf } from './gateway.ts';
import { ProgramOutput } from './program-output.ts';
import { runCommandOf } from './run-command.ts';

/** A name that sorts by local time, and that no capture has yet. */
function newCapturePath(folder: string, program: string): string {
  const now = new Date();
  const local = new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString();
  const stem = join(folder, `${basename(program)}-${local.slice(0, 19).replace(/[-:]/g, '').replace('T', '-')}`);
  let path = `${stem}.symcap`;
  for (let number = 2; existsSync(path); number++) path = `${stem}-${number}.symcap`;
  return path;
}

/** A program that the app started, with its output. */
export class ProgramRun {
  readonly output: ProgramOutput;
  /** Settles, and never rejects, once the capture is closed. */
  readonly ended: Promise<void>;
  state: RunState;
  /** False until it has ended, and where nothing was recorded. */
  saved = false;
  readonly #recording: Recording;
  readonly #signalsLeft: NodeJS.Signals[] = ['SIGTERM', 'SIGKILL'];

  static async start(settings: RunSettings, capturesFolder: string, onOutput: () => void): Promise<ProgramRun> {
    const command = runCommandOf(settings);
    // If this fails, so does the recorder, which names the cause.
    await mkdir(capturesFolder, { recursive: true }).catch(() => undefined);
    const output = new ProgramOutput();
    const recording = await startRecording({
      ...command,
      output: newCapturePath(capturesFolder, command.program),
      settings: { buffers: settings.buffers },
      stdio: {
        onOutput(text) {
          output.append(text);
          onOutput();
        },
      },
    });
    return new ProgramRun(settings, recording, output);
  }

  private constructor(settings: RunSettings, recording: Recording, output: ProgramOutput) {
    this.#recording = recording;
    this.output = output;
    this.state = { settings, status: 'running', outcome: null, problem: null };
    this.ended = recording.finished.then(
      ({ signal, exitCode, problem, saved }) => {
        this.saved = saved;
        const exit = exitCode === undefined ? 'Left running' : `Exited with status ${exitCode}`;
        this.#end(signal ? `Ended by ${signal}` : exit, problem?.message ?? null);
      },
      (error: unknown) => this.#end('Recording failed', failureOf(error).message),
    );
  }

  get capturePath(): string {
    return this.#recording.path;
  }

  /** Asks the program to end and, the second time, kills it. The third time, it gives up on what has survived. */
  stop(): void {
    if (this.state.status === 'ended') return;
    const signal = this.#signalsLeft.shift();
    if (signal) this.#recording.kill(signal);
    else this.#recording.stop();
    this.state = { ...this.state, status: 'stopping' };
  }

  /** Closes the capture and leaves the program running. */
  letGo(): void {
    this.#recording.stop();
  }

  #end(outcome: string, problem: string | null): void {
    this.state = { ...this.state, status: 'ended', outcome, problem };
  }
}
