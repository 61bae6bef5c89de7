/**
 * CUPTI starts only once the GPU is idle, and holds the program's CUDA calls until then. A kernel that waits for such a
 * call would hang the program, so an attach first asks the driver, with a time limit, whether the work can finish.
 */
import { type AttachRefusal, DEFAULT_GPU_WAIT_SECONDS } from '../../api/index.ts';
import { UserError } from '../base/user-error.ts';
import { askWhetherIdle, type IdleAnswer } from '../platform/idle-check.ts';
import type { ProcessTable } from '../platform/processes.ts';

export const UNCHANGED = 'It runs on as it was.';

export interface AskOptions {
  /** How long the process's CUDA calls may be held while its queued GPU work finishes. */
  gpuWaitSeconds?: number | undefined;
  /** Go on where the driver cannot be asked. An answer that it does give still counts. */
  allowUnchecked?: boolean | undefined;
  /** Gives the attach up. */
  signal?: AbortSignal | undefined;
}

/** The user may overrule it. The command line and the window each add how. */
export class AttachRefusedError extends UserError {
  readonly reason: AttachRefusal['reason'];

  constructor(reason: AttachRefusal['reason'], message: string) {
    super(message);
    this.reason = reason;
  }
}

function refusalOf(pid: number, { kind, detail }: IdleAnswer, waitSeconds: number): UserError | undefined {
  const unlock = `\`cuda-checkpoint --action unlock --pid ${pid}\``;
  switch (kind) {
    case 'idle':
      return undefined;
    case 'busy':
      return new AttachRefusedError(
        'gpuBusy',
        `The GPU work of process ${pid} did not finish within ${waitSeconds} s, so attaching could hang it. ${UNCHANGED} If one of its kernels never ends, record the program from its start.`,
      );
    case 'unavailable':
      return new AttachRefusedError(
        'unchecked',
        `The driver cannot be asked whether the GPU work of process ${pid} can finish (${detail}). Attaching would hang it if one of its kernels never ends, or waits for a later CUDA call.`,
      );
    case 'locked':
      return new UserError(`Another tool has locked process ${pid} for a checkpoint. Attach once it is unlocked.`);
    case 'checkpointed':
      return new UserError(`Another tool has checkpointed process ${pid}. Attach once it is restored and unlocked.`);
    case 'asked':
      return new UserError(`Another Symscope is waiting for the GPU work of process ${pid}. Try again afterwards.`);
    case 'interrupted':
      return new UserError(`The check of process ${pid}'s GPU work was killed or crashed. ${UNCHANGED} Try again.`);
    case 'silent':
      return new UserError(
        `The driver has not said whether the GPU work of process ${pid} can finish. Check that the process is not stopped, and try again.`,
      );
    case 'stuck':
      return new UserError(`Process ${pid} may be left locked, with its CUDA calls held. Free it with ${unlock}.`);
  }
}

/** A process that is ending fails every step of an attach, each with a cause that would mislead. */
export function requireAlive(pid: number, table: ProcessTable): void {
  if (table.isEnding(pid)) throw new UserError(`Process ${pid} ended during the attach.`);
}

/** Returns if the attach may go on. Otherwise it throws UserError. */
export async function askFirst(pid: number, options: AskOptions, table: ProcessTable): Promise<void> {
  const { gpuWaitSeconds = DEFAULT_GPU_WAIT_SECONDS, allowUnchecked, signal } = options;
  const answer = await askWhetherIdle({ pid, limitMs: gpuWaitSeconds * 1000, driver: table.driverFor(pid), signal });
  requireAlive(pid, table);
  // CUPTI does not wait when it is running already, and the agent then asks about the work from inside.
  if (answer.kind === 'unavailable' && (allowUnchecked || table.hasOurCupti(pid))) return;
  const refusal = refusalOf(pid, answer, gpuWaitSeconds);
  if (refusal) throw refusal;
}
