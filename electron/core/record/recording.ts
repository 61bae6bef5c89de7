// Starts a recording: creates the capture and its recorder, and runs the program under them.
import { statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { UserError } from '../base/user-error.ts';
import { cuptiCandidates } from '../platform/cuda.ts';
import { agentProblem, injectionEnvironment } from '../platform/injection.ts';
import { requireProgram } from '../platform/programs.ts';
import type { AgentReport } from './active-recording.ts';
import { ActiveRecording, type CaptureOptions, type Recorded, type Recording } from './active-recording.ts';
import { openRecorder, type RecorderOptions } from './native-recorder.ts';
import { leftoversNotice, removeOutputs } from './output-file.ts';
import { OutputTail } from './output-tail.ts';
import { needsAdapters } from './settings.ts';
import { inheritedStdio, Target } from './target.ts';

export type { CaptureOptions, Recording } from './active-recording.ts';
export type { Notice, Outcome, Problem } from './outcome.ts';
export type { AgentSettings } from './settings.ts';

export interface RecordingOptions extends CaptureOptions {
  program: string;
  args?: readonly string[];
  cwd?: string;
  /** The whole environment. By default, Symscope's own. */
  env?: NodeJS.ProcessEnv;
  /** With `onOutput` the program gets no input, and its two outputs come as one text. */
  stdio: 'inherit' | 'stdoutToStderr' | { onOutput(text: string): void };
  forwardSignals?: boolean;
}

/** Throws UserError if there is no such folder or program. */
export function findTarget(options: RecordingOptions): { path: string; cwd: string } {
  const cwd = resolve(options.cwd ?? '.');
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UserError(`There is no folder ${cwd} to run the program in. Check the path.`);
  }
  return { path: requireProgram(options.program, { env: options.env ?? process.env, cwd }), cwd };
}

/** Throws UserError, before the program has run, if it cannot be run or the capture cannot be written. */
export async function startRecording(options: RecordingOptions): Promise<Recording> {
  const { program, args = [], env = process.env, stdio } = options;
  const { path, cwd } = findTarget(options);
  const inherited = typeof stdio === 'string' ? inheritedStdio(stdio) : undefined;
  const capture = prepareCapture(options, { command: [program, ...args], folder: cwd });
  const { socket } = capture;

  let tail: OutputTail | undefined;
  try {
    if (typeof stdio === 'object') tail = new OutputTail((text) => stdio.onOutput(text));
    const target = await Target.start({
      name: program,
      path,
      args,
      cwd,
      // A program may speak to the recorder without the agent, as a replay does.
      env: agentProblem()
        ? { ...env, SYMSCOPE_SOCKET: socket }
        : injectionEnvironment(socket, env, needsAdapters(options.settings)),
      stdio: inherited ?? ['ignore', tail?.fd, tail?.fd],
      ownSession: tail !== undefined,
      forwardSignals: options.forwardSignals,
    });
    return capture.record({
      pid: target.pid,
      program,
      env,
      hasEnded: () => !!target.exit,
      target,
      tail,
    });
  } catch (error) {
    tail?.close();
    capture.abandon();
    throw error;
  }
}

export interface PreparedCapture {
  /** Where the recorder is listening. */
  socket: string;
  record(recorded: Recorded): Recording;
  /** Instead of `record`. */
  abandon(): void;
  remove(): void;
}

/** Creates the capture and starts its recorder. Throws UserError. */
export function prepareCapture(given: CaptureOptions, start: RecorderOptions['start']): PreparedCapture {
  const options = { ...given, output: resolve(given.output), rawStream: given.rawStream && resolve(given.rawStream) };
  const cupti = [...(given.settings?.cupti ?? []), ...cuptiCandidates()];
  const early: AgentReport[] = [];
  let recording: ActiveRecording | undefined;
  const { recorder, socket } = openRecorder({
    ...options,
    settings: { ...given.settings, cupti },
    start,
    onReport: (pid, body) => (recording ? recording.receive(pid, body) : void early.push([pid, body])),
  });
  const leftovers = options.keepLastBytes === undefined ? undefined : leftoversNotice(dirname(options.output));
  if (leftovers) options.onNotice?.(leftovers);
  return {
    socket,
    record(recorded) {
      recording = new ActiveRecording(options, recorder, recorded);
      for (const report of early) recording.receive(...report);
      return recording;
    },
    abandon() {
      recorder.finish('{}');
      removeOutputs(options);
    },
    remove: () => removeOutputs(options),
  };
}
