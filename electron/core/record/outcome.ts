import { gpuProblem, hasDriver } from '../platform/cuda.ts';
import { agentProblem } from '../platform/injection.ts';
import type { RecorderStatus } from './native-recorder.ts';
import type { TargetExit } from './target.ts';

export interface Notice {
  code: string;
  message: string;
}

export interface Problem {
  code: 'agentNotBuilt' | 'agentRefused' | 'noDriver' | 'noGpu' | 'neverUsedCuda' | 'writeFailed';
  /** One line: the cause, then the next step. */
  message: string;
}

export interface Outcome extends TargetExit {
  path: string;
  /** False when no process connected: the empty capture is removed. */
  saved: boolean;
  /** The program's, as a shell reports it; 0 if it was left running. */
  exitStatus: number;
  processes: number;
  launches: number;
  sizeBytes: number;
  /** Why nothing, or not everything, was recorded. */
  problem?: Problem;
  notices: Notice[];
}

export function findProblem(
  status: RecorderStatus,
  run: { program: string; path: string; env: NodeJS.ProcessEnv; notices: readonly Notice[] },
): Problem | undefined {
  if (status.error) {
    const nextStep = 'What came before is kept. Free some space, or record with --keep-last.';
    return { code: 'writeFailed', message: `Writing ${run.path} stopped early (${status.error}). ${nextStep}` };
  }
  if (status.processes > 0) {
    // The driver loads the agent before it finds that there is no GPU to use.
    const noGpu = status.ops === 0 && run.notices.length === 0 ? gpuProblem(run.env) : undefined;
    return noGpu ? { code: 'noGpu', message: noGpu } : undefined;
  }

  const refusal = run.notices.find(({ code }) => code === 'versionMismatch' || code === 'badStream');
  if (refusal) return { code: 'agentRefused', message: refusal.message };
  const noAgent = agentProblem();
  if (noAgent) return { code: 'agentNotBuilt', message: noAgent };
  const noGpu = gpuProblem(run.env);
  if (noGpu) return { code: hasDriver(run.env) ? 'noGpu' : 'noDriver', message: noGpu };
  return {
    code: 'neverUsedCuda',
    message: `${run.program} never used CUDA, so nothing was recorded. If it starts the real program in a container or on another machine, run Symscope there.`,
  };
}
