/** Starts recording a process that is running already. */
import { resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { loadAddon } from '../platform/addon.ts';
import { type ProcessFacts, ProcessTable } from '../platform/processes.ts';
import { type CaptureOptions, prepareCapture, type Recording } from '../record/recording.ts';
import { UserError } from '../user-error.ts';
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

export interface AttachOptions extends Omit<CaptureOptions, 'output'> {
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
const UNCHANGED = 'It runs on as it was.';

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

/** Gives a way to ask why the agent has not loaded. */
async function summonAgent(pid: number, route: Route, socket: string, limitMs: number): Promise<() => string> {
  const addon = loadAddon<AttachAddon>();
  if (route.method === 'standby') {
    await addon.wakeStandby(route.socket, socket);
    return () => '';
  }
  const request = { pid, library: route.library, entry: 'SymscopeAttach', argument: socket, limitMs };
  const address = await addon.injectLibrary(request);
  return () => addon.injectionFailure(pid, address);
}

async function awaitAgent(
  recording: Recording,
  table: ProcessTable,
  whyNotLoaded: () => string,
  limitMs: number,
): Promise<void> {
  const { pid, control } = recording;
  for (const start = performance.now(); !control.hasBegun; await setTimeout(POLL_MS)) {
    if (control.refusal) throw new UserError(control.refusal);
    if (table.hasEnded(pid)) throw new UserError(`Process ${pid} ended during the attach.`);
    const hasAnswered = recording.connectedPids().length > 0;
    const failure = hasAnswered ? '' : whyNotLoaded();
    if (failure) throw new UserError(`Process ${pid} could not load the agent (${failure}). ${UNCHANGED}`);
    if (performance.now() - start > limitMs + (hasAnswered ? SET_UP_LIMIT_MS : 0)) {
      throw new UserError(
        hasAnswered
          ? `Process ${pid} is not recorded, most likely because one of its kernels has not ended. The driver holds its CUDA calls until that happens. Record such a program from its start.`
          : `The agent in process ${pid} did not answer in time. The process runs on unrecorded. Try again.`,
      );
    }
  }
}

function locate(pid: number, table: ProcessTable): { facts: ProcessFacts; route: Route } {
  const facts = table.facts(pid);
  if (!facts) throw new UserError(gone(pid).message);
  const route = findRoute(facts, table);
  if ('message' in route) throw new UserError(route.message);
  return { facts, route };
}

/** Settles once launches are being recorded. Otherwise it throws UserError, and leaves no capture. */
export async function attachToProcess(
  options: AttachOptions,
  table: ProcessTable = new ProcessTable(),
): Promise<Recording> {
  const { pid, limitMs = DEFAULT_LIMIT_MS } = options;
  const { facts, route } = locate(pid, table);
  const output = resolve(typeof options.output === 'string' ? options.output : options.output(facts.command));
  const capture = prepareCapture({ ...options, output }, { command: [] });
  const hasEnded = (): boolean => table.hasEnded(pid);
  const recording = capture.record({ pid, program: `Process ${pid}`, env: process.env, hasEnded });
  try {
    const whyNotLoaded = await summonAgent(pid, route, capture.socket, limitMs).catch((cause: Error) => {
      throw cause instanceof UserError ? cause : new UserError(explain(pid, cause, table), { cause });
    });
    await awaitAgent(recording, table, whyNotLoaded, limitMs);
    return recording;
  } catch (error) {
    recording.stop();
    await recording.finished;
    capture.remove();
    throw error;
  }
}
