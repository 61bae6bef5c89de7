/** Starts recording a process that is running already. */
import { resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { UserError } from '../base/user-error.ts';
import { loadAddon } from '../platform/addon.ts';
import { type ProcessInfo, ProcessTable } from '../platform/processes.ts';
import { type CaptureOptions, prepareCapture } from '../record/recording.ts';
import { type AskOptions, askFirst, requireAlive, UNCHANGED } from './ask-first.ts';
import type { ControlledRecording, ControlOptions } from './controlled-recording.ts';
import { planControl } from './controlled-recording.ts';
import { findRoute, gone, ptraceRestricted, type Route } from './find.ts';

interface AttachAddon {
  /** Gives the address for `injectionFailure`. Rejects with an error that has a `code`. */
  injectLibrary(request: {
    pid: number;
    library: string;
    entry: string;
    argument: string;
    limitMs: number;
  }): Promise<bigint>;
  injectionFailure(pid: number, address: bigint): string;
  wakeStandby(standbySocket: string, recorderSocket: string): Promise<unknown>;
}

export interface AttachOptions extends Omit<CaptureOptions, 'output'>, ControlOptions, AskOptions {
  pid: number;
  /** Gets the process's command line. */
  output: string | ((command: string[]) => string);
  /** For finding a safe point, and again for the agent to answer. */
  limitMs?: number;
}

const DEFAULT_LIMIT_MS = 10_000;
/** Loading CUPTI and searching a large heap, once the agent has answered. */
const SET_UP_LIMIT_MS = 30_000;
const POLL_MS = 5;
/** The driver's answer is about one moment, so a longer search for a safe point asks again. */
const ANSWER_LASTS_MS = 1000;
/** The recorder before this one may have only just gone. */
const HANDOVER_LIMIT_MS = 3000;

function explain(pid: number, error: NodeJS.ErrnoException, table: ProcessTable): string {
  switch (error.code) {
    case 'gone':
      return gone(pid).message;
    case 'denied':
      return ptraceRestricted(pid, table.ptraceScope()).message;
    case 'noSafePoint':
      return `No thread of process ${pid} came to a point where the agent could be loaded safely. ${UNCHANGED} Try again, or start it with \`symscope standby\`.`;
    default:
      return `Cannot attach to process ${pid} (${error.message}). ${UNCHANGED} Start it with \`symscope standby\` instead.`;
  }
}

/** A process that is being recorded is not asked: it may be paused inside a CUDA call. */
async function awaitHandover(pid: number, table: ProcessTable): Promise<void> {
  for (const start = performance.now(); table.isRecorded(pid); await setTimeout(POLL_MS)) {
    if (performance.now() - start > HANDOVER_LIMIT_MS) {
      throw new UserError('Another Symscope is recording this process. Detach that one first.');
    }
  }
}

/**
 * `ask` runs right before the agent is woken or loaded, since a kernel may start in between.
 * Gives a way to find out why the agent has not loaded.
 */
async function summonAgent(
  pid: number,
  route: Route,
  socket: string,
  limitMs: number,
  ask: () => Promise<void>,
): Promise<() => string> {
  const addon = loadAddon<AttachAddon>();
  if (route.method === 'standby') {
    await ask();
    await addon.wakeStandby(route.socket, socket);
    return () => '';
  }
  const request = { pid, library: route.library, entry: 'SymscopeAttach', argument: socket, limitMs: ANSWER_LASTS_MS };
  for (let searchedMs = ANSWER_LASTS_MS; ; searchedMs += ANSWER_LASTS_MS) {
    await ask();
    try {
      const address = await addon.injectLibrary(request);
      return () => addon.injectionFailure(pid, address);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'noSafePoint' || searchedMs >= limitMs) throw error;
    }
  }
}

async function awaitAgent(
  recording: ControlledRecording,
  table: ProcessTable,
  whyNotLoaded: () => string,
  limitMs: number,
  signal: AbortSignal | undefined,
): Promise<void> {
  const { pid, control } = recording;
  for (const start = performance.now(); ; await setTimeout(POLL_MS)) {
    signal?.throwIfAborted();
    if (control.hasBegun) return;
    if (control.refusal) throw new UserError(control.refusal);
    requireAlive(pid, table);
    const hasAnswered = recording.connectedPids().length > 0;
    const failure = hasAnswered ? '' : whyNotLoaded();
    if (failure) throw new UserError(`Process ${pid} could not load the agent (${failure}). ${UNCHANGED}`);
    if (performance.now() - start > limitMs + (hasAnswered ? SET_UP_LIMIT_MS : 0)) {
      throw new UserError(
        hasAnswered
          ? `Process ${pid} is not recorded, most likely because a kernel that the driver was not asked about has not ended. The driver holds its CUDA calls until that happens.`
          : `The agent in process ${pid} did not answer in time. The process runs on unrecorded. Try again.`,
      );
    }
  }
}

function locate(pid: number, table: ProcessTable): { info: ProcessInfo; route: Route } {
  const info = table.info(pid);
  if (!info) throw new UserError(gone(pid).message);
  const route = findRoute(info, table);
  if ('message' in route) throw new UserError(route.message);
  return { info, route };
}

/** Settles once launches are being recorded. Otherwise it throws UserError or the signal's reason, and leaves no capture. */
export async function attachToProcess(
  options: AttachOptions,
  table: ProcessTable = new ProcessTable(),
): Promise<ControlledRecording> {
  const { pid, limitMs = DEFAULT_LIMIT_MS } = options;
  const { info, route } = locate(pid, table);
  await awaitHandover(pid, table);
  const output = resolve(typeof options.output === 'string' ? options.output : options.output(info.command));
  const allowUnchecked = options.allowUnchecked ?? false;
  const { settings, take } = planControl({ ...options, settings: { ...options.settings, allowUnchecked } });
  const capture = prepareCapture({ ...options, output, settings }, { command: [] });
  const hasEnded = (): boolean => table.hasEnded(pid);
  const recording = take(capture.record({ pid, program: `Process ${pid}`, env: process.env, hasEnded }));
  try {
    const ask = (): Promise<void> => askFirst(pid, options, table);
    const whyNotLoaded = await summonAgent(pid, route, capture.socket, limitMs, ask).catch((cause: Error) => {
      options.signal?.throwIfAborted();
      requireAlive(pid, table);
      throw cause instanceof UserError ? cause : new UserError(explain(pid, cause, table), { cause });
    });
    await awaitAgent(recording, table, whyNotLoaded, limitMs, options.signal);
    return recording;
  } catch (error) {
    recording.stop();
    await recording.finished;
    capture.remove();
    throw error;
  }
}
