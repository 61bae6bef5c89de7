// Runs a program under the recorder, from its start until it and every process that it brought in have ended.
import type { StdioOptions } from 'node:child_process';
import { rmSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { Annotator } from '../binary/annotate.ts';
import { parseEntity, type RecordingEnd } from '../capture/entities.ts';
import { cuptiCandidates } from '../platform/cuda.ts';
import { agentProblem, injectionEnvironment } from '../platform/injection.ts';
import { inheritedDescriptors } from '../platform/own-process.ts';
import { requireProgram } from '../platform/programs.ts';
import { UserError } from '../user-error.ts';
import { type NativeRecorder, openRecorder, type RecorderOptions } from './native-recorder.ts';
import { findProblem, type Notice, type Outcome } from './outcome.ts';
import { OutputTail } from './output-tail.ts';
import { type FieldValue, toFields, toMessageBody } from './settings.ts';
import { exitStatusOf, isAlive, Target } from './target.ts';

export type { Notice, Outcome, Problem } from './outcome.ts';
export type { AgentSettings } from './settings.ts';

export interface RecordingOptions extends Omit<RecorderOptions, 'start' | 'originNs'> {
  program: string;
  args?: readonly string[];
  cwd?: string;
  /** The whole environment. By default, Symscope's own. */
  env?: NodeJS.ProcessEnv;
  /** With `onOutput` the program gets no input, and its two outputs come as one text. */
  stdio: 'inherit' | 'stdoutToStderr' | { onOutput(text: string): void };
  forwardSignals?: boolean;
  /** Called once for each different notice, as it arrives. */
  onNotice?(notice: Notice): void;
}

export interface Recording {
  readonly path: string;
  readonly pid: number;
  /** Settles once the capture is complete. */
  readonly finished: Promise<Outcome>;
  kill(signal?: NodeJS.Signals): void;
  /** Ends the recording, and leaves the program running. */
  stop(): void;
  /** False if that process is not connected. */
  sendCommand(pid: number, fields: Record<string, FieldValue>): boolean;
  connectedPids(): number[];
}

const POLL_MS = 20;
const MAX_NOTICES = 1000;

/** Throws UserError, before the program has run, if it cannot be run or the capture cannot be written. */
export async function startRecording(options: RecordingOptions): Promise<Recording> {
  const { program, args = [], env = process.env, stdio } = options;
  const cwd = resolve(options.cwd ?? '.');
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UserError(`There is no folder ${cwd} to run the program in. Check the path.`);
  }
  const path = requireProgram(program, { env, cwd });
  const inherited = typeof stdio === 'string' ? inheritedStdio(stdio) : undefined;
  const output = resolve(options.output);
  const rawStream = options.rawStream && resolve(options.rawStream);
  const { recorder, socket } = openRecorder({
    ...options,
    output,
    rawStream,
    settings: { ...options.settings, cupti: [...(options.settings?.cupti ?? []), ...cuptiCandidates()] },
    start: { command: [program, ...args], folder: cwd },
  });

  let tail: OutputTail | undefined;
  try {
    if (typeof stdio === 'object') tail = new OutputTail((text) => stdio.onOutput(text));
    const target = await Target.start({
      name: program,
      path,
      args,
      cwd,
      // A program may speak to the recorder without the agent, as a replay does.
      env: agentProblem() ? { ...env, SYMSCOPE_SOCKET: socket } : injectionEnvironment(socket, env),
      stdio: inherited ?? ['ignore', tail?.fd, tail?.fd],
      ownSession: tail !== undefined,
    });
    return new ActiveRecording({ ...options, output, rawStream, env }, recorder, target, tail);
  } catch (error) {
    tail?.close();
    recorder.finish('{}');
    removeOutputs({ output, rawStream });
    throw error;
  }
}

function inheritedStdio(mode: 'inherit' | 'stdoutToStderr'): StdioOptions {
  const extra = inheritedDescriptors();
  const stdio = Array.from({ length: Math.max(2, ...extra) + 1 }, (_, fd) =>
    fd <= 2 || extra.includes(fd) ? fd : ('ignore' as const),
  );
  if (mode === 'stdoutToStderr') stdio[1] = 2;
  return stdio;
}

function removeOutputs({ output, rawStream }: Pick<RecordingOptions, 'output' | 'rawStream'>): void {
  rmSync(output, { force: true });
  if (rawStream) rmSync(rawStream, { force: true });
}

class ActiveRecording implements Recording {
  readonly path: string;
  readonly pid: number;
  readonly finished: Promise<Outcome>;
  readonly #options: RecordingOptions & { env: NodeJS.ProcessEnv };
  readonly #recorder: NativeRecorder;
  readonly #target: Target;
  readonly #tail: OutputTail | undefined;
  readonly #annotator: Annotator;
  readonly #notices = new Map<string, Notice>();
  #stopping = false;
  #closed = false;

  constructor(
    options: RecordingOptions & { env: NodeJS.ProcessEnv },
    recorder: NativeRecorder,
    target: Target,
    tail: OutputTail | undefined,
  ) {
    this.path = options.output;
    this.pid = target.pid;
    this.#options = options;
    this.#recorder = recorder;
    this.#target = target;
    this.#tail = tail;
    this.#annotator = new Annotator({
      emit: (annotation) => this.#annotate(annotation),
      onError: (error) =>
        this.#notice({
          code: 'annotationFailed',
          message: `Some types or source lines could not be read (${error}). Please report this as a bug in Symscope.`,
        }),
    });
    const stopForwarding = options.forwardSignals ? target.forwardSignals(() => this.stop()) : undefined;
    this.finished = this.#run().finally(stopForwarding);
  }

  kill(signal: NodeJS.Signals = 'SIGTERM'): void {
    if (!this.#closed) this.#target.kill(signal);
  }

  stop(): void {
    this.#stopping = true;
  }

  sendCommand(pid: number, fields: Record<string, FieldValue>): boolean {
    return !this.#closed && this.#recorder.sendCommand(pid, toMessageBody(toFields(fields)));
  }

  connectedPids(): number[] {
    return this.#closed ? [] : this.#recorder.status().connectedPids;
  }

  async #run(): Promise<Outcome> {
    // A child that only inherited an agent's socket keeps it open, so it is the processes that count.
    await this.#pollUntil(
      () => this.#stopping || (this.#target.exit !== undefined && !this.connectedPids().some(isAlive)),
    );
    this.#recorder.stop();
    await this.#pollUntil(() => this.#recorder.status().stopped, 2);
    const { durationNs } = this.#recorder.status();
    while (this.#target.exit && !this.#stopping && this.#tail?.poll()) await setImmediate();
    await this.#annotator.finish();

    const exit = this.#target.exit ?? {};
    this.#closed = true;
    const status = this.#recorder.finish(JSON.stringify({ durationNs, ...exit } satisfies RecordingEnd));
    this.#target.release();
    this.#tail?.close();
    if (status.rawStreamError) {
      this.#notice({ code: 'rawStreamFailed', message: `The raw stream ends early (${status.rawStreamError}).` });
    }
    const { processes, launches, sizeBytes } = status;
    if (processes === 0) removeOutputs(this.#options);
    const notices = [...this.#notices.values()];
    const problem = findProblem(status, { ...this.#options, path: this.path, notices });
    const exitStatus = exitStatusOf(exit);
    return {
      ...exit,
      path: this.path,
      saved: processes > 0,
      exitStatus,
      processes,
      launches,
      sizeBytes,
      problem,
      notices,
    };
  }

  /** Takes in what has arrived, also once after `isDone` is true. */
  async #pollUntil(isDone: () => boolean, intervalMs = POLL_MS): Promise<void> {
    for (let done = false; !done; ) {
      await setTimeout(intervalMs);
      done = isDone();
      this.#tail?.poll();
      const { error } = this.#recorder.status();
      if (error && !done)
        this.#notice({ code: 'writeFailed', message: `The capture ends here (${error}). The program runs on.` });
      for (const json of this.#recorder.takeEntities()) {
        const entity = parseEntity(json);
        if (entity?.t === 'notice') this.#notice(entity);
        else if (entity) this.#annotator.observe(entity);
      }
    }
  }

  #annotate(annotation: unknown): void {
    try {
      if (!this.#closed) this.#recorder.annotate(JSON.stringify(annotation));
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      this.#notice({ code: 'typesTooLarge', message: 'Some debug information is over 128 MiB and was left out.' });
    }
  }

  #notice({ code, message }: Notice): void {
    if (this.#notices.has(message) || this.#notices.size >= MAX_NOTICES) return;
    this.#notices.set(message, { code, message });
    this.#options.onNotice?.({ code, message });
  }
}
